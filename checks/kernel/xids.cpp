// The classes follow the immediate action in NVIDIA's Xid catalogue of October 2025.
#include "checks/kernel/xids.h"

namespace cluster_check::kernel_log {
namespace {

struct KnownXid {
    std::uint64_t number;
    Status gravity;
    std::string_view meaning;
};

constexpr KnownXid known_xids[] = {
    {13, Status::pass, "an application's fault"},
    {31, Status::pass, "an application used a bad address"},
    {43, Status::pass, "an application was stopped"},
    {45, Status::pass, "work was cleared away after a kill or another error"},
    {46, Status::fail, "the GPU timed out"},
    {48, Status::fail, "a double-bit memory error"},
    {54, Status::warn, "a power cable is not connected"},
    {62, Status::fail, "a controller on the GPU halted"},
    {63, Status::warn, "bad memory was marked for replacement"},
    {64, Status::fail, "bad memory could not be replaced"},
    {74, Status::fail, "an NVLink error"},
    {79, Status::fail, "the GPU fell off the bus"},
    {92, Status::warn, "many corrected memory errors"},
    {94, Status::warn, "a memory error that hit only one application"},
    {95, Status::fail, "a memory error that was not contained"},
    {109, Status::fail, "a context switch timed out"},
    {110, Status::fail, "a security fault"},
    {119, Status::fail, "the GPU's firmware did not answer"},
    {120, Status::fail, "the GPU's firmware failed"},
    {136, Status::fail, "a link could not be trained"},
    {140, Status::fail, "an unrecovered memory error"},
    {143, Status::fail, "the GPU could not be initialised"},
    {151, Status::fail, "keys could not be rotated"},
    {154, Status::pass, "the driver's advice changed after another error"},
    {155, Status::fail, "an NVLink went down"},
    {156, Status::fail, "a part of the GPU was retired"},
    {158, Status::fail, "a fatal time-out"},
};

/// The others that call for no more than restarting the application, as ranges.
constexpr std::pair<std::uint64_t, std::uint64_t> harmless_xids[] = {
    {8, 8},    {11, 11},   {14, 14},   {25, 25},   {32, 32},   {37, 41},   {44, 44},
    {60, 60},  {66, 72},   {75, 77},   {80, 80},   {82, 86},   {88, 89},   {93, 93},
    {96, 108}, {121, 121}, {126, 135}, {137, 137}, {139, 139}, {141, 141}, {152, 153},
};

const KnownXid* find_xid(std::uint64_t xid) {
    for (const KnownXid& known : known_xids) {
        if (known.number == xid) return &known;
    }
    return nullptr;
}

}  // namespace

Status gravity_of_xid(std::uint64_t xid) {
    if (const KnownXid* const known = find_xid(xid)) return known->gravity;
    for (const auto& [first, last] : harmless_xids) {
        if (first <= xid && xid <= last) return Status::pass;
    }
    return Status::warn;
}

std::string_view meaning_of_xid(std::uint64_t xid) {
    const KnownXid* const known = find_xid(xid);
    return known == nullptr ? "" : known->meaning;
}

}  // namespace cluster_check::kernel_log
