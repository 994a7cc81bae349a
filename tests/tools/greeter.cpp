// greeter PORT|PATH [BANNER]: listens on loopback or a Unix socket, and prints "ready".
// With a banner it greets each caller. Without one it accepts nobody, so its queue fills up.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

int main(int argc, char** argv) {
    if (argc < 2) return 2;
    const auto port = static_cast<in_port_t>(std::strtoul(argv[1], nullptr, 10));
    sockaddr_in internet{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    sockaddr_un local{AF_UNIX};
    std::strncpy(local.sun_path, argv[1], sizeof local.sun_path - 1);
    const int listener = ::socket(port != 0 ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
    const int bound =
        port != 0 ? ::bind(listener, reinterpret_cast<sockaddr*>(&internet), sizeof internet)
                  : ::bind(listener, reinterpret_cast<sockaddr*>(&local), sizeof local);
    if (bound != 0 || ::listen(listener, argc > 2 ? 16 : 0) != 0) return 1;
    std::puts("ready");
    std::fflush(stdout);
    if (argc <= 2) return ::pause();
    for (;;) {
        const int caller = ::accept(listener, nullptr, nullptr);
        ::send(caller, argv[2], std::strlen(argv[2]), MSG_NOSIGNAL);
        ::close(caller);
    }
}
