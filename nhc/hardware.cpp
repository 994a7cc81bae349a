// check_hw_*, check_dmi_* and check_net_*.
#include "core/quantity.h"
#include "nhc/call.h"

namespace cluster_check::nhc {
namespace {

/// The least size in KiB for which `holds` is true, given that it stays true from there on.
std::uint64_t least_size(const std::function<bool(std::uint64_t)>& holds) {
    std::uint64_t low = 0;
    for (std::uint64_t high = unlimited / KiB; low < high;) {
        const std::uint64_t middle = low + (high - low) / 2;
        if (holds(middle)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

}  // namespace

void translate_cpus(Call& call) {
    Json& entry = call.add("cpu.topology");
    // Where /proc/cpuinfo names no sockets, as on Arm, NHC wants the number of CPUs three times.
    const bool flat = call.arg(0) == call.arg(1) && call.arg(1) == call.arg(2);
    constexpr const char* levels[] = {"packages", "cores", "threads"};
    for (std::size_t i = flat ? 2 : 0; i < 3; ++i) {
        if (!call.arg(i).empty()) entry.add(levels[i], whole_number(call.arg(i)));
    }
}

void translate_memory(Call& call) {
    const std::string suffix = call.name == "check_hw_swap"  ? "_swap"
                               : call.name == "check_hw_mem" ? "_with_swap"
                                                             : "";
    const auto percent = call.percent(call.arg(2));
    if (percent > 100U) throw NeedsNhc{"its fudge is above 100%"};
    const std::uint64_t fixed = percent || call.arg(2).empty() ? 0 : call.size(call.arg(2));
    // A percentage is of what the node has, not of the bound.
    const auto fudge = [&](std::uint64_t actual) {
        return percent ? actual * *percent / 100 : fixed;
    };
    Json& entry = call.add("memory.size");
    const std::uint64_t least = call.size(call.arg(0));
    entry.add("min" + suffix,
              spell_kib(least_size([&](auto actual) { return actual + fudge(actual) >= least; })));
    if (call.arg(1).empty()) {
        call.mistakes.emplace_back(
            "NHC takes a missing maximum for 0 and fails; now there is none");
        return;
    }
    const std::uint64_t most = call.size(call.arg(1));
    const auto too_much = least_size([&](auto actual) { return actual > most + fudge(actual); });
    entry.add("max" + suffix, spell_kib(too_much - 1));
}

void translate_free_memory(Call& call) {
    const char* const bound = call.name == "check_hw_swap_free"  ? "min_free_swap"
                              : call.name == "check_hw_mem_free" ? "min_free_with_swap"
                                                                 : "min_free";
    call.add("memory.size", {{bound, spell_kib(call.size(call.arg(0)))}});
}

void translate_infiniband(Call& call) {
    const bool named = !call.arg(1).empty();
    Json& entry = call.add("fabric.ports");
    if (named) {
        entry.add("port", glob_to_pattern(call.arg(1)));
    } else {
        entry.add("min_active", 1);
    }
    if (!call.arg(0).empty()) entry.add(named ? "min_rate" : "min_best_rate", call.arg(0) + "Gb/s");
}

void translate_interface(Call& call) {
    if (call.arg(0).empty()) throw NeedsNhc{"it names no interface"};
    call.add("net.links", {{"interface", glob_to_pattern(call.arg(0))}, {"up", false}});
    if (call.name == "check_hw_gm") {
        call.add("file.contents", {{"path", "/proc/modules"}, {"match", "gm *"}});
    }
}

void translate_mcelog(Call& call) {
    const auto rate = [&](const char* variable, const char* usual) {
        return whole_number(call.setting(variable).value_or(usual));
    };
    call.add("memory.ecc", {{"max_corrected", rate("MCELOG_MAX_CORRECTED_RATE", "9")},
                            {"max_uncorrected", rate("MCELOG_MAX_UNCORRECTED_RATE", "0")}});
    call.notes.emplace_back("Errors are counted by the kernel's EDAC driver, not by mcelog.");
}

void translate_dmi(Call& call) {
    const bool raw = call.name == "check_dmi_raw_data_match";
    const Flags flags{call.args, raw ? "" : "!nh:t:"};
    const bool bang = !flags.operands.empty() && flags.operands[0] == "!";
    std::string match = join(std::span{flags.operands}.subspan(bang ? 1 : 0), " ");
    if (match.empty() || match.starts_with('!')) throw NeedsNhc{"its match is empty or negated"};
    match = (bang || flags.has("!n") ? "!" : "") + to_pattern(match);
    Json& entry = call.add("node.dmi", {{"match", match}});
    if (const auto handle = flags.last("h")) entry.add("handle", *handle);
    if (const auto type = flags.last("t")) entry.add("type", *type);
    if (raw) entry.add("raw", true);
}

void translate_ping(Call& call) {
    const Flags flags{call.args, "I:i:s:t:c:w:W:"};
    if (flags.operands.empty()) throw NeedsNhc{"it names no host"};
    Json& entry = call.add("net.ping", {{"host", one_or_many(flags.operands)}});
    if (const auto name = flags.last("I")) entry.add("interface", *name);
    if (const auto count = flags.last("c")) entry.add("count", whole_number(*count));
    if (const auto seconds = flags.last("i")) entry.add("interval", *seconds + "s");
    if (const auto size = flags.last("s")) entry.add("size", whole_number(*size));
    entry.add("ttl", whole_number(flags.last("t").value_or("2")));
    const auto wait = whole_number(flags.last("w").value_or("1"));
    entry.add("wait", fmt::format("{}s", wait));
    if (wait > 3) entry.add("timeout", fmt::format("{}s", wait + 2));
}

void translate_socket(Call& call) {
    const Flags flags{call.args, "0a!n:p:l:r:s:t:u:d:e:E:"};
    const bool unwanted = flags.has("!");
    if (!flags.operands.empty() || !flags.has("plrstud")) throw NeedsNhc{"NHC refuses this usage"};
    if (flags.has(unwanted ? "e" : "E")) throw NeedsNhc{"it acts when all is well"};
    Json& entry = call.add("net.socket");
    if (const auto label = flags.last("n")) entry.add("name", *label);
    for (const auto& [letter, key] : {std::pair{"p", "protocol"},
                                      {"s", "state"},
                                      {"t", "type"},
                                      {"u", "user"},
                                      {"d", "process"},
                                      {"l", "local"},
                                      {"r", "remote"}}) {
        if (const auto match = flags.last(letter)) entry.add(key, to_pattern(*match));
    }
    if (unwanted) entry.add("exists", false);
    if (const auto action = flags.last("E")) entry.add("repair", action_words(*action));
    call.handle(flags);
}

}  // namespace cluster_check::nhc
