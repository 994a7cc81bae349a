// mute_server PORT...: takes connections and datagrams on loopback and never answers, until it is
// killed. Prints "ready" once every port is open.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        const auto port = static_cast<std::uint16_t>(std::stoi(argv[i]));
        const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
            const int fd = ::socket(AF_INET, type, 0);
            if (::bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
                (type == SOCK_STREAM && ::listen(fd, 128) != 0)) {
                std::perror(argv[i]);
                return 1;
            }
        }
    }
    std::puts("ready");
    std::fflush(stdout);
    ::pause();
}
