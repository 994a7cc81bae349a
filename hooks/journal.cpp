#include "hooks/journal.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>

#include "core/escape.h"
#include "sys/fd.h"

namespace cluster_check::hooks {

void to_syslog(Level level, std::string_view line) {
    static bool stuck = false;  // Then the rest of the lines do not wait for it.
    constexpr sockaddr_un address{AF_UNIX, "/dev/log"};
    constexpr timeval patience{0, 200'000};
    const std::string message =
        fmt::format("<{}>cluster-check[{}]: {}", LOG_DAEMON | static_cast<int>(level), ::getpid(),
                    shortened(line, 900));
    for (const int kind : {SOCK_DGRAM, SOCK_STREAM}) {
        const sys::Fd log{::socket(AF_UNIX, kind | SOCK_CLOEXEC | (stuck ? SOCK_NONBLOCK : 0), 0)};
        ::setsockopt(log.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        if (::connect(log.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
            0) {
            // On a stream, a NUL ends the message.
            const std::size_t size = message.size() + (kind == SOCK_STREAM ? 1 : 0);
            stuck = ::send(log.get(), message.c_str(), size, MSG_NOSIGNAL) < 0;
            return;
        }
        if (errno != EPROTOTYPE) return;
    }
}

}  // namespace cluster_check::hooks
