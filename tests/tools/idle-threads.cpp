// A process for profilers to attach to: `idle-threads N` sleeps in N threads until it is killed.
#include <unistd.h>

#include <string>
#include <thread>

int main(int argc, char** argv) {
    const int threads = argc > 1 ? std::stoi(argv[1]) : 1;
    for (int started = 1; started < threads; ++started) std::thread{pause}.detach();
    pause();
}
