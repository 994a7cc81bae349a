#include "preflight/tool.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/input.h"
#include "core/pattern.h"
#include "node/files.h"

namespace cluster_check {
namespace {

class OptionScanner {
public:
    OptionScanner(std::string_view tool, Words words, const Syntax& syntax, Reading& reading,
                  const OptionReader& take)
        : tool_{tool}, rest_{words}, syntax_{syntax}, reading_{reading}, take_{take} {}

    Words scan() {
        while (!rest_.empty() && rest_[0].size() > 1 && rest_[0].starts_with('-')) {
            word_ = next();
            if (word_ == "--") break;
            const bool letters = syntax_.style == Syntax::Style::getopt && !word_.starts_with("--");
            if (!(letters ? read_letters() : read_word())) return give_up();
        }
        return rest_;
    }

private:
    const std::string& next() {
        const std::string& word = rest_.front();
        rest_ = rest_.subspan(1);
        return word;
    }

    void not_understood(std::string_view why) {
        reading_.not_understood.push_back(fmt::format("{} {}: {}", tool_, word_, why));
    }

    void deliver(std::string_view name, const std::string& value) {
        try {
            take_(name, value);
        } catch (const BadInput& error) {
            not_understood(error.what());
        }
    }

    /// Reads the value of an option that needs one.
    void deliver_valued(std::string_view name, std::optional<std::string_view> joined) {
        if (!joined && rest_.empty()) return not_understood("its value is missing");
        std::string value = joined ? std::string{*joined} : next();
        if (among(syntax_.paired, name) && !contains(value, "=")) {
            if (rest_.empty()) return not_understood("its value is missing");
            value += "=" + next();
        }
        deliver(name, value);
    }

    bool read_word() {
        const std::string_view bare =
            std::string_view{word_}.substr(word_.starts_with("--") ? 2 : 1);
        const auto [name, value] = cut(bare, '=');
        const bool joined = name.size() < bare.size();
        if (among(syntax_.valued, name) || among(syntax_.paired, name)) {
            deliver_valued(name, joined ? std::optional{value} : std::nullopt);
        } else if (among(syntax_.flags, name) || among(syntax_.attached, name)) {
            deliver(name, std::string{value});
        } else if (joined) {
            not_understood("an unknown option");  // But it is plain where it ends.
        } else {
            return false;
        }
        return true;
    }

    bool read_letters() {
        for (std::string_view letters = std::string_view{word_}.substr(1); !letters.empty();) {
            const auto name = letters.substr(0, 1);
            letters.remove_prefix(1);
            if (among(syntax_.valued, name)) {
                deliver_valued(name, letters.empty() ? std::nullopt : std::optional{letters});
                break;
            }
            if (among(syntax_.attached, name)) {
                deliver(name, std::string{letters});
                break;
            }
            if (!among(syntax_.flags, name)) return false;
            deliver(name, "");
        }
        return true;
    }

    /// The next word may be an unknown option's value or the program, unless it is an option too.
    Words give_up() {
        if (rest_.empty() || rest_[0].starts_with('-')) {
            not_understood("an unknown option");
            return scan();
        }
        not_understood(
            fmt::format("an unknown option, so '{}' may be its value or the program; "
                        "nothing from there on was read",
                        rest_[0]));
        reading_.lost = true;
        return {};
    }

    std::string_view tool_;
    Words rest_;
    const Syntax& syntax_;
    Reading& reading_;
    const OptionReader& take_;
    std::string word_;
};

}  // namespace

Words read_options(std::string_view tool, Words words, const Syntax& syntax, Reading& reading,
                   const OptionReader& take) {
    return OptionScanner{tool, words, syntax, reading, take}.scan();
}

bool among(std::string_view names, std::string_view name) {
    const auto all = words(names);
    return std::any_of(all.begin(), all.end(),
                       [&](std::string_view glob) { return glob_matches(glob, name); });
}

std::uint64_t positive(std::string_view text) {
    const auto count = to_unsigned(trim(text));
    if (!count || *count == 0 || *count > 1'000'000'000)
        throw BadInput{fmt::format("'{}' is not a count", text)};
    return *count;
}

std::uint64_t cpus_in(std::string_view list) {
    const auto cpus = parse_number_list(list);
    if (!cpus || cpus->empty()) throw BadInput{fmt::format("'{}' is not a list of CPUs", list)};
    return cpus->size();
}

void attach_to(std::string_view pids, Reading& reading) {
    for (const auto pid : split(pids, ',')) reading.job.profiling.attach.push_back(positive(pid));
}

Profiling& start_profiler(Profiler tool, Reading& reading) {
    Profiling& profiling = reading.job.profiling;
    if (reading.job.profiled()) {
        reading.not_understood.push_back(fmt::format("two profilers; {} is judged, and {} is not",
                                                     name_of(tool), name_of(profiling.tool)));
    }
    return profiling = {.tool = tool, .per_rank = !reading.launch.name.empty()};
}

}  // namespace cluster_check
