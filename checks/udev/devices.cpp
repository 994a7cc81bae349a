#include "checks/check.h"

namespace cluster_check::udev_devices {
namespace {

constexpr Param<Count> maximum{"max", "10000", "More devices warn; if this is set, they fail."};
constexpr ParamInfo params[] = {maximum};

constexpr Code too_many{"too-many-devices", "so many devices that a scan of them takes seconds"};
constexpr Code codes[] = {too_many};

constexpr Tolerance tolerances[] = {{"largest_subsystem", Compare::never},
                                    {"devices", Compare::high, 1, 1000}};

/// The files that classes keep among their devices. Asking each name what it is would cost a
/// system call for every device.
constexpr std::string_view attributes[] = {"abi_version", "bonding_masters", "export",   "hot_add",
                                           "hot_remove",  "timeout",         "unexport", "version"};

struct Subsystem {
    std::string name;
    std::string folder;
    std::uint64_t devices = 0;
};

std::vector<Subsystem> list_subsystems(const Node& node) {
    std::vector<Subsystem> all;
    for (const auto& name : find_names(node, "/sys/bus")) {
        all.push_back({name, "/sys/bus/" + name + "/devices"});
    }
    for (const auto& name : find_names(node, "/sys/class")) {
        all.push_back({name, "/sys/class/" + name});
    }
    return all;
}

std::uint64_t count_devices(const Node& node, const std::string& folder) {
    // libudev passes over a folder that it may not list, so that adds nothing to a scan.
    const Listing listing = node.list(folder);
    if (listing.error != 0 && listing.error != EACCES && !is_absent(listing.error)) {
        throw Unreadable{fmt::format("{}: {}", folder, error_text(listing.error))};
    }
    return std::count_if(listing.names.begin(), listing.names.end(), [](const std::string& name) {
        return std::find(std::begin(attributes), std::end(attributes), name) ==
               std::end(attributes);
    });
}

Remedy thin_out(const Subsystem& most) {
    const std::string list = "ls " + shell_quote(most.folder);
    if (most.name == "memory") {
        return {
            Who::admin,
            "Most are blocks of memory. See whether the firmware or kernel can use larger ones.",
            "cat /sys/devices/system/memory/block_size_bytes"};
    }
    if (most.name == "block" || most.name == "bsg" || most.name.starts_with("scsi")) {
        return {Who::admin, "Remove the LUNs, paths and loop devices that are not in use.", list};
    }
    if (most.name == "net" || most.name == "pci") {
        return {Who::admin, "Remove leftover interfaces and unused virtual functions.", list};
    }
    return {Who::admin, "Remove those that are not in use, or unload their driver.", list};
}

void run(const Context& context, Verdict& verdict) {
    std::uint64_t total = 0;
    Subsystem most;
    for (Subsystem& subsystem : list_subsystems(context.node)) {
        verdict.about(subsystem.name,
                      [&] { subsystem.devices = count_devices(context.node, subsystem.folder); });
        total += subsystem.devices;
        if (subsystem.devices > most.devices) most = subsystem;
    }
    if (total == 0) throw Skip{"no devices in /sys"};
    verdict.metric("devices", total);
    verdict.metric("in_largest_subsystem", most.devices);
    verdict.fact("largest_subsystem", most.name);
    verdict.summary(fmt::format("{} ({} {})", plural(total, "device"), most.devices, most.name));
    if (total <= context.settings[maximum]) return;
    verdict.report(context.settings.given(maximum) ? Status::fail : Status::warn,
                   {
                       .code = too_many,
                       .observed = fmt::format("{}, {} of them in {}", plural(total, "device"),
                                               most.devices, most.name),
                       .expected = fmt::format("at most {}{}", context.settings[maximum],
                                               context.settings.cite(maximum)),
                       .source = most.folder,
                       .remedies = {Remedy{Who::user, "Measure what a scan costs here.",
                                           "cluster-check udev.scan"},
                                    thin_out(most)},
                   });
}

constexpr Manual manual{
    .symptoms = R"(
A licensed compiler takes seconds merely to print its version, and a parallel build is no faster
than a serial one. The same compiler is quick on a smaller machine.)",
    .cause = R"(
FlexLM-licensed programs ask libudev for every device each time they start. That costs some 70
system calls a device, and a large node has thousands: blocks of memory, several for each CPU, and
one for each path to each disk.)",
    .reads = R"(
The names in /sys/bus/*/devices and /sys/class/*, which are what a full scan walks (metric
'devices'). No library is loaded; udev.scan times the real thing.)",
    .cures = R"(
Remove devices that are not in use, starting with the subsystem that holds most. To spare one
compiler the scan, let udev.scan time it and print a wrapper:

    cluster-check udev.scan --set 'udev.scan.argv=icpc -V')",
};

}  // namespace

extern constexpr Check check{
    .id = "udev.devices",
    .summary = "A scan of all devices has not too many to walk",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .tolerances = tolerances,
};

}  // namespace cluster_check::udev_devices
