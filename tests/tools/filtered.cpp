// Runs a command under a seccomp filter, as a container's runtime would:
//
//   filtered perf_event_open|ioctl ERRNO|kill COMMAND...
//
// With an ERRNO of 0, the call does nothing and seems to succeed.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <iterator>
#include <string>

int main(int argc, char** argv) {
    if (argc < 4) {
        std::fputs("usage: filtered perf_event_open|ioctl ERRNO|kill COMMAND...\n", stderr);
        return 2;
    }
    const unsigned call = std::string{argv[1]} == "ioctl" ? SYS_ioctl : SYS_perf_event_open;
    const unsigned answer = std::string{argv[2]} == "kill"
                                ? SECCOMP_RET_KILL_PROCESS
                                : SECCOMP_RET_ERRNO | static_cast<unsigned>(std::stoul(argv[2]));
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{std::size(steps), steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
        execvp(argv[3], argv + 3);
    }
    std::perror("filtered");
    return 125;
}
