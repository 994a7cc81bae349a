#include "checks/kernel/messages.h"

#include <fmt/core.h>

#include <algorithm>

namespace cluster_check::kernel_log {
namespace {

using Texts = std::initializer_list<std::string_view>;

/// What follows `mark`; empty without one.
std::string_view after(std::string_view text, std::string_view mark) {
    const auto at = text.find(mark);
    return at == std::string_view::npos ? "" : text.substr(at + mark.size());
}

bool starts_with_any(std::string_view text, Texts starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](auto start) { return text.starts_with(start); });
}

/// The address that `text` starts with, as sysfs spells it. Xids leave out the function.
std::string pci_address(std::string_view text) {
    if (text.starts_with("PCI:")) text.remove_prefix(4);
    text = text.substr(0, text.find_first_not_of("0123456789abcdefABCDEF:"));
    return text.empty() ? "" : lowercase(text) + ".0";
}

/// "PCI:0000:9b:00): 119, ...".
std::optional<Message> xid_message(Kind kind, std::string_view text) {
    const auto number = to_unsigned(trim(cut(after(text, "): "), ',').first));
    if (!number) return std::nullopt;
    // The errors of switches, and those of recent GPUs' NVLinks, say for themselves what is fatal.
    const bool fatal = kind == Kind::switch_xid
                           ? contains(text, ", Fatal")
                           : *number >= 144 && *number <= 150 && contains(text, " Fatal XC");
    return Message{kind, pci_address(text),
                   fmt::format("{} {}", kind == Kind::xid ? "Xid" : "SXid", *number), fatal,
                   *number};
}

std::optional<Message> machine_check(std::string_view text) {
    const auto found = [](bool severe, const char* detail) {
        return Message{Kind::machine_check, "", detail, severe};
    };
    if (text.starts_with("mce: Uncorrected hardware memory error") ||
        (starts_with_any(text, {"Memory failure: 0x", "MCE 0x"}) &&
         contains(text, ": recovery action for ")) ||
        (text.starts_with("EDAC MC") && contains(text, " UE ") && contains(text, " page:"))) {
        return found(true, "an uncorrected memory error");
    }
    // Firmware numbers its reports of this boot, and not those that it kept from the last.
    const bool numbered =
        text.starts_with('{') && after(text, "}").starts_with("[Hardware Error]: ");
    if (!numbered && !starts_with_any(text, {"mce: [Hardware Error]: ", "[Hardware Error]: "})) {
        return std::nullopt;
    }
    const auto what = after(text, "]: ");
    if (what.starts_with("event severity: fatal")) {
        return found(numbered, numbered ? "a fatal hardware error"
                                        : "a fatal hardware error before this boot");
    }
    if (contains(what, "Machine Check Exception") ||
        starts_with_any(what, {"Uncorrected, ", "System Fatal error"})) {
        return found(true, "an uncorrected machine check");
    }
    if (contains(what, ": Machine Check: ") ||
        starts_with_any(what, {"Machine check events logged", "Corrected error", "Deferred error",
                               "event severity: corrected", "event severity: recoverable"})) {
        return found(false, "a hardware error that did no harm");
    }
    return std::nullopt;
}

/// Errors on these say nothing of the node: they are empty drives, firmware, or users' images.
bool is_throwaway(std::string_view device) {
    return starts_with_any(device, {"loop", "fd", "sr", "nbd", "zram", "mtdblock"});
}

/// "[blk_update_request: ]critical medium error, dev sda, sector 8 op 0x0:(READ) ...".
std::optional<Message> io_error(std::string_view text) {
    if (starts_with_any(text, {"blk_update_request: ", "print_req_error: ", "end_request: "})) {
        text = after(text, ": ");
    }
    if (!starts_with_any(text,
                         {"I/O error, ", "critical ", "timeout error, ", "recoverable transport ",
                          "protection error, ", "device offline "})) {
        return std::nullopt;
    }
    const auto [what, rest] = cut(text, ',');
    const auto [device, place] = cut(after(rest, " dev "), ',');
    if (!place.starts_with(" sector ") || is_throwaway(device)) return std::nullopt;
    // A disk that lacks an optional command refuses it in this way.
    if (contains_any(place, {"(DISCARD)", "(WRITE_ZEROES)", "(WRITE_SAME)"})) return std::nullopt;
    return Message{Kind::io_error, std::string{device}, std::string{what},
                   !what.starts_with("recoverable")};
}

std::optional<Message> fs_error(std::string_view text) {
    std::string_view device;
    if (starts_with_any(text, {"EXT4-fs error (device ", "BTRFS: error (device "})) {
        device = after(text, "(device ");
    } else if (text.starts_with("XFS (") && contains(text, "): ") &&
               contains_any(text, {"Unmount and run xfs_repair", "Shutting down filesystem",
                                   "has been shut down due to"})) {
        device = after(text, "(");
    }
    device = device.substr(0, device.find_first_of(") :"));
    if (device.empty() || is_throwaway(device)) return std::nullopt;
    return Message{Kind::fs_error, std::string{device}, "a damaged or stopped file system", true};
}

/// "NAME[PID]: segfault at ... in FILE". A user chooses both names; the first has 15 bytes at most.
bool is_about_a_program(std::string_view text) {
    for (auto at = text.find('['); at <= 15; at = text.find('[', at + 1)) {
        const auto [pid, rest] = cut(text.substr(at + 1), ']');
        if (to_unsigned(pid) && rest.starts_with(": ")) return true;
    }
    return false;
}

std::optional<Message> stall(std::string_view text) {
    if (text.starts_with("INFO: task ") && contains(text, " for more than ")) {
        const auto task = text.substr(11, text.rfind(" blocked") - 11);
        return Message{Kind::hung_task, "",
                       fmt::format("{} was blocked for minutes", task.substr(0, task.rfind(':')))};
    }
    if (starts_with_any(text, {"watchdog: ", "NMI watchdog: "})) text = after(text, ": ");
    if (text.starts_with("BUG: soft lockup") || text.starts_with("Watchdog detected hard LOCKUP") ||
        (text.starts_with("CPU") && contains(text, ": Watchdog detected hard LOCKUP")) ||
        (starts_with_any(text, {"rcu: INFO: rcu_", "INFO: rcu_"}) &&
         contains(text, "detected stall"))) {
        return Message{Kind::lockup, "", "a CPU was stuck in the kernel"};
    }
    if (starts_with_any(
            text, {"BUG: unable to handle ", "BUG: kernel NULL pointer", "Unable to handle kernel ",
                   "general protection fault", "Oops: general protection"}) ||
        (text.starts_with("kernel BUG at ") && text.ends_with('!'))) {
        return Message{Kind::kernel_bug, "", "an oops"};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Message> Recogniser::nvidia(std::string_view text) {
    if (text.starts_with("NVRM: Xid (")) return xid_message(Kind::xid, after(text, "("));
    if (text.starts_with("NVRM: The NVIDIA GPU ")) gpu_ = pci_address(after(text, "GPU "));
    if (text.starts_with("NVRM: GPU ")) {
        gpu_ = pci_address(after(text, text.starts_with("NVRM: GPU at ") ? " at " : "GPU "));
    }
    if (!contains(text, "fallen off the bus")) return std::nullopt;
    // The same fault as Xid 79, which does not always come with it.
    return Message{Kind::xid, gpu_, "no answer", false, 79};
}

std::optional<Message> Recogniser::out_of_memory(std::string_view text) {
    if (text.starts_with("oom-kill:constraint=")) {
        confined_ = !text.starts_with("oom-kill:constraint=CONSTRAINT_NONE");
    }
    const bool own_limit = text.starts_with("Memory cgroup out of memory");
    if (!own_limit && !text.starts_with("Out of memory")) return std::nullopt;
    const auto victim =
        after(text, contains(text, ": Kill process ") ? ": Kill process " : ": Killed process ");
    if (victim.empty()) return std::nullopt;
    const bool confined = std::exchange(confined_, false) || own_limit;
    return Message{confined ? Kind::job_out_of_memory : Kind::out_of_memory, "",
                   fmt::format("{} was killed", cut(after(victim, "("), ')').first)};
}

std::optional<Message> Recogniser::recognise(std::string_view text) {
    if (is_about_a_program(text)) return std::nullopt;
    if (text.starts_with("NVRM: ")) return nvidia(text);
    if (text.starts_with("nvidia-nvswitch") && contains(text, ": SXid (")) {
        return xid_message(Kind::switch_xid, after(text, "("));
    }
    if (auto message = out_of_memory(text)) return message;
    for (const auto recognise_one : {machine_check, io_error, fs_error, stall}) {
        if (auto message = recognise_one(text)) return message;
    }
    return std::nullopt;
}

}  // namespace cluster_check::kernel_log
