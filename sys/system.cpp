#include "sys/system.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace cluster_check::sys {

std::chrono::nanoseconds read_clock(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return time.tv_sec * 1s + time.tv_nsec * 1ns;
}

Duration thread_cpu_time() {
    return std::chrono::duration_cast<Duration>(read_clock(CLOCK_THREAD_CPUTIME_ID));
}

Duration ticks_to_time(std::uint64_t ticks) {
    const auto bounded = static_cast<std::int64_t>(std::min<std::uint64_t>(ticks, 1ULL << 48));
    return Duration{1s} / ::sysconf(_SC_CLK_TCK) * bounded;
}

std::uint64_t page_size() { return static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)); }

std::string own_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

Strings own_environment() {
    Strings entries;
    for (char** entry = ::environ; entry != nullptr && *entry != nullptr; ++entry)
        entries.emplace_back(*entry);
    return entries;
}

}  // namespace cluster_check::sys
