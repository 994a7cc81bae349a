#include "nhc/import.h"

#include <algorithm>

#include "core/escape.h"
#include "core/input.h"
#include "core/pattern.h"
#include "nhc/output.h"
#include "nhc/rules.h"
#include "nhc/translate.h"

namespace cluster_check::nhc {
namespace {

constexpr std::size_t most_cases = 64;

/// What a line comes to on some of its hosts.
struct Case {
    Hosts hosts;
    Call call;
    std::string why_delegated;
};

/// Settings that do nothing, or the wrong thing, in the config file.
void judge_setting(std::string_view word, Strings& mistakes) {
    const auto name = assigned_name(word);
    if (name == "TIMEOUT") {
        mistakes.emplace_back(
            "NHC starts its watchdog before it reads TIMEOUT here; it holds for slow commands now");
    } else if (name == "LOGFILE" || name == "DETACHED_MODE") {
        mistakes.push_back(fmt::format("NHC reads {} too late here, so it had no effect", name));
    } else if (name == "DFI_FLAGS" && !contains(cut(word, '=').second, "i")) {
        mistakes.emplace_back(
            "without -i, NHC's inode checks judged blocks; they judge inodes now");
    }
}

/// What a setting or command did to NHC's run as a whole, and no entry can do; empty if nothing.
std::string_view loss_by(std::string_view word) {
    static const Pattern marking{
        "/^((OFF|ON)LINE_NODE|IGNORE_EMPTY_NOTE|SLURM_SC_.*|(PBSNODES|LSF)_.*_ARGS)$/"};
    const auto name = assigned_name(word);
    if (marking.matches(name)) return "the hook drains and resumes by its own rules";
    if (name == "SLURM_SINFO" || name == "SLURM_SCONTROL" || name == "PBSNODES" ||
        name == "SLURM_CONF")
        return "tell the hook how to reach the scheduler, in the config's [scheduler]";
    return "";
}

bool ends_the_run(const ShellLine& line) {
    return std::any_of(line.commands.begin(), line.commands.end(), [](const Strings& command) {
        return command[0] == "exit" || command[0] == "nhcmain_finish";
    });
}

bool calls_built_in(const ShellLine& line, std::string_view prefix = "") {
    return std::any_of(line.commands.begin(), line.commands.end(), [&](const Strings& command) {
        const auto name = std::find_if(command.begin(), command.end(),
                                       [](auto& word) { return assigned_name(word).empty(); });
        return name != command.end() && name->starts_with(prefix) && is_built_in(*name);
    });
}

bool reads_hardware_counts(std::string_view code) {
    static const Pattern count{"/(^|[^A-Z_])HW_(SOCKETS|CORES|THREADS|RAM_|SWAP_)/"};
    return count.matches(code);
}

/// `code`, for the hosts of a mask that NHC has to judge. The file may have changed $HOSTNAME.
std::string under_mask(const std::string& mask, const std::string& code) {
    return fmt::format("if mcheck \"$(</proc/sys/kernel/hostname)\" {}; then {}; fi",
                       shell_quote(mask), code);
}

class Importer {
public:
    void preset(const std::string& setting) {
        const auto [name, value] = cut(setting, '=');
        if (name.empty() || name != assigned_name(setting) || printable(setting) != setting) {
            throw BadInput{fmt::format("'{}' is not a setting, such as NHC_RM=slurm", setting)};
        }
        const ShellLine line = split_line(fmt::format("{}={}", name, shell_quote(value)));
        variables_.record(line, {});
        prelude_ += line.code + "; ";
    }

    void add(Rule& rule) {
        if (rule.command.empty() && rule.mistakes.empty()) return output_.keep(rule.written);
        output_.quote(rule.number, rule.written);
        if (rule.command.empty()) {
            ++result_.tally.left_out;
        } else {
            add_command(rule);
        }
    }

    void report_mistakes(const Rule& rule) {
        for (auto mistake = rule.mistakes.begin(); mistake != rule.mistakes.end(); ++mistake) {
            if (std::find(rule.mistakes.begin(), mistake, *mistake) != mistake) continue;
            result_.remarks.push_back({Remark::Kind::mistake, rule.number, *mistake});
            output_.remark("MISTAKE: " + *mistake + ".");
        }
        output_.end_rule();
    }

    Import finish() && {
        result_.config = output_.finish(setting("NHC_RM", {}).value_or(""), only_observes());
        return std::move(result_);
    }

private:
    /// Nothing unless it is known, and the same for all of `hosts`.
    [[nodiscard]] std::optional<std::string> setting(const std::string& name,
                                                     const Hosts& hosts) const try {
        return variables_.value(name, hosts);
    } catch (const std::exception&) {
        return std::nullopt;
    }

    /// Where some hosts or lines may have been spared, none drain until someone has looked.
    [[nodiscard]] bool only_observes() const {
        return marking_varies_ || setting("MARK_OFFLINE", {}) == "0";
    }

    void note_losses(const Rule& rule, const ShellLine& line, const Mask& mask) {
        const auto note = [&](std::string_view text) {
            result_.remarks.push_back({Remark::Kind::lost, rule.number, std::string{text}});
            output_.remark(fmt::format("NOT CARRIED OVER: {}.", text));
        };
        if (ends_the_run(line))
            note("it may end NHC's run, but the lines after it now run anyway; give them 'hosts'");
        for (const Strings& command : line.commands) {
            for (const auto& word : command) {
                if (const auto loss = loss_by(word); !loss.empty()) note(loss);
                if (assigned_name(word) != "MARK_OFFLINE") continue;
                const bool plain = mask.kind == Mask::Kind::all && line.simple &&
                                   setting("MARK_OFFLINE", {}) && result_.tally.entries == 0;
                if (plain) continue;
                marking_varies_ = true;
                note(
                    "'mode' holds for all hosts and checks; to spare some, give their entries "
                    "action = \"none\"");
            }
        }
    }

    void add_command(Rule& rule) {
        const ShellLine line = split_line(rule.command);
        if (const auto text = rule.mask + line.code; printable(text) != text) {
            throw BadInput{"it has a control character, or is not UTF-8"};
        }
        if (line.unclosed) rule.mistakes.emplace_back("a quote or bracket is left open");
        if (reads_hardware_counts(line.code) && !counted_hardware_) {
            rule.mistakes.emplace_back(
                "HW_ variables are 0 until a hardware check has run; the real counts are used now");
        }
        const Mask mask = read_mask(rule.mask, rule.mistakes);
        if (mask.kind == Mask::Kind::none) {
            if (rule.mistakes.empty())
                rule.mistakes.emplace_back("its mask matches no host; left out");
            ++result_.tally.left_out;
            return;
        }
        counted_hardware_ = counted_hardware_ || calls_built_in(line, "check_hw_");

        // What the line itself sets is no part of what it sees.
        std::vector<Case> cases = split_into_cases(line, mask);
        const auto effect = variables_.record(line, mask);
        note_losses(rule, line, mask);
        if (effect == Variables::Effect::only_sets) {
            for (const auto& word : line.commands[0]) judge_setting(word, rule.mistakes);
            ++result_.tally.settings;
        } else {
            add_cases(rule, line, mask, cases);
        }
        if (effect == Variables::Effect::none) return;
        // Braces would not do, because the line may end in ; or &.
        const std::string code = line.simple ? line.code : "eval " + shell_quote(line.code);
        prelude_ += (mask.kind == Mask::Kind::all ? code : under_mask(rule.mask, code)) + "; ";
    }

    [[nodiscard]] std::vector<Case> split_into_cases(const ShellLine& line, const Mask& mask) const
        try {
        if (mask.kind == Mask::Kind::external) throw NeedsNhc{"only NHC can judge its mask"};
        std::vector<Case> cases;
        for (std::vector<Hosts> open{Hosts{mask}}; !open.empty();) {
            if (cases.size() + open.size() > most_cases)
                throw NeedsNhc{"its variables differ under too many masks"};
            const Hosts hosts = std::move(open.back());
            open.pop_back();
            try {
                cases.push_back({hosts, translate(line, variables_, hosts)});
            } catch (const DependsOnHost& fork) {
                open.push_back(hosts.without(fork.pattern));
                open.push_back(hosts.within(fork.pattern));
            } catch (const NeedsNhc& why) {
                cases.push_back({hosts, {}, why.what()});
            }
        }
        const auto delegated = [](const Case& each) { return !each.why_delegated.empty(); };
        if (std::all_of(cases.begin(), cases.end(), delegated))
            throw NeedsNhc{cases[0].why_delegated};
        return cases;
    } catch (const NeedsNhc& why) {
        return {{Hosts{mask}, {}, why.what()}};
    }

    /// `nhc -e` runs one line in a new shell, so it is told what earlier lines have set.
    [[nodiscard]] Strings nhc_command(const Rule& rule, const ShellLine& line,
                                      const Mask& mask) const {
        std::string code = line.code;
        if (mask.kind == Mask::Kind::external)
            code = under_mask(rule.mask, "eval " + shell_quote(code));
        code.insert(0, prelude_ + "DETACHED_MODE=0 NHC_CHECK_ALL=0; ");
        // With no arguments this judges nothing, and fills the HW_ variables.
        if (reads_hardware_counts(code)) code.insert(0, "check_hw_cpuinfo; ");
        // Under its own name NHC would obey DETACHED_MODE in its settings file, and pass any line.
        return {"nhc", "-e", ". $SYSCONFIGDIR/nhc 2>/dev/null; " + code, "-n", "cluster-check"};
    }

    void add_cases(Rule& rule, const ShellLine& line, const Mask& mask, std::vector<Case>& cases) {
        Tally& tally = result_.tally;
        const auto entries_before = tally.entries;
        bool delegated = false;
        for (auto& [hosts, call, why] : cases) {
            if (!why.empty()) {
                const auto seconds =
                    to_unsigned(setting("TIMEOUT", hosts).value_or("")).value_or(0);
                call.add("command.run",
                         {{"name", shortened(line.code, 48)},
                          {"argv", nhc_command(rule, line, mask)},
                          {"queue", "nhc"},
                          {"timeout", fmt::format("{}s", seconds == 0 ? usual_seconds
                                                                      : std::min<std::uint64_t>(
                                                                            seconds, 86400))}});
                note_need(rule, cases.size() == 1 ? why : "on some hosts, " + why);
                delegated = true;
            } else if (call.repaired_by_nhc) {
                call.entries.at(0).set("repair", nhc_command(rule, line, mask));
                note_need(rule, "only its repair, which kills or renices processes");
            }
            rule.mistakes.insert(rule.mistakes.end(), call.mistakes.begin(), call.mistakes.end());
            for (const auto& note : call.notes) output_.remark(note);
            for (Json& entry : call.entries) {
                if (rule.mended) entry.set("severity", "warn");
                // Entries with neither a target nor a name would override one another.
                if (entry["name"].is_null() && !has_target(entry)) entry.set("name", call.name);
                output_.add(entry, hosts.patterns());
                ++tally.entries;
            }
        }
        ++(delegated                         ? tally.delegated
           : tally.entries == entries_before ? tally.left_out
                                             : tally.translated);
        if (!calls_built_in(line)) return;
        ++tally.built_in;
        if (delegated) ++tally.built_in_delegated;
    }

    void note_need(const Rule& rule, const std::string& why) {
        result_.remarks.push_back({Remark::Kind::delegated, rule.number, why});
        output_.remark("Left to NHC: " + why + ".");
    }

    Import result_;
    Output output_;
    Variables variables_;
    std::string prelude_;  ///< Shell code that sets all that the lines so far have set.
    bool counted_hardware_ = false;
    bool marking_varies_ = false;
};

}  // namespace

Import import_config(std::string_view bytes, const Strings& settings) {
    if (bytes.size() > most_bytes) throw BadInput{"it is larger than the limit of 4 MiB"};
    Importer importer;
    for (const auto& setting : settings) importer.preset(setting);
    bool has_returns = contains(bytes, "\r\n");
    read_rules(plain_text(bytes), [&](Rule& rule) {
        at_place(fmt::format("line {}", rule.number), [&] {
            importer.add(rule);
            if (!rule.command.empty() && std::exchange(has_returns, false)) {
                rule.mistakes.emplace_back(
                    "the file has CRLF line ends, and NHC took each CR as part of a line's last "
                    "word; they are dropped now");
            }
            importer.report_mistakes(rule);
        });
    });
    return std::move(importer).finish();
}

}  // namespace cluster_check::nhc
