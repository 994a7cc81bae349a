// Starts idle threads until one is refused, and prints how many there were.
#include <pthread.h>
#include <unistd.h>

#include <cstdio>

int main() {
    constexpr int most = 5000;
    const auto idle = [](void*) -> void* {
        for (;;) ::pause();
    };
    int count = 0;
    for (pthread_t thread; count < most && ::pthread_create(&thread, nullptr, idle, nullptr) == 0;)
        ++count;
    char text[16];
    ::_exit(::write(1, text,
                    static_cast<std::size_t>(std::snprintf(text, sizeof text, "%d\n", count))) < 0);
}
