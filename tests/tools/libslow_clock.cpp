// For LD_PRELOAD: the kernel's clock, as adjtimex tells it, is ten minutes slow.
#include <sys/timex.h>

extern "C" int adjtimex(timex* state) noexcept {
    const int result = ::ntp_adjtime(state);
    state->time.tv_sec -= 600;
    return result;
}
