#include <sys/stat.h>

#include "checks/line_search.h"
#include "checks/named_path.h"
#include "checks/probe_settings.h"
#include "node/paths.h"

namespace cluster_check::file_contents {
namespace {

/// Parses to the file. As in sysctl(8), a name with slashes before any dot keeps its dots.
struct Sysctl {
    static constexpr std::string_view name = "sysctl";
    static std::string parse(std::string_view text) {
        std::string file = Text::parse(trim(text));
        if (contains(file, "..") || contains(file, "=") || file.starts_with('/')) {
            throw BadInput{fmt::format("'{}' is not a sysctl's name, such as vm.swappiness", text)};
        }
        if (file.find('.') < file.find('/')) {
            for (char& c : file) c = c == '.' ? '/' : c == '/' ? '.' : c;
        }
        return "/proc/sys/" + file;
    }
};

constexpr Param<Many<Path>> path{"path", "", "The file.", ParamInfo::target};
constexpr Param<Sysctl> sysctl{"sysctl", "", "A kernel setting, instead of a path.",
                               ParamInfo::target};
constexpr Param<Many<Match>> match{"match", "", "Each must match a line; with a leading !, none."};
constexpr Param<Count> minimum{"min", "", "The file holds one whole number, at least this."};
constexpr Param<Count> maximum{"max", "", "Likewise, at most this."};
constexpr ParamInfo params[] = {path, sysctl, match, minimum, maximum};

constexpr Code line_missing{"line-missing", "an expected line is not there"};
constexpr Code line_forbidden{"line-forbidden", "a forbidden line is there"};
constexpr Code out_of_range{"out-of-range", "the value is out of range"};
constexpr Code codes[] = {line_missing, line_forbidden, out_of_range, path_missing, path_silent};

bool is_kernel_setting(std::string_view file) {
    return (file.starts_with("/proc/sys/") || file.starts_with("/sys/")) && !contains(file, "..");
}

/// Takes the path, "number" or "text", and the patterns.
Reply search(const ProbeCall& call) {
    const std::string& file = call.args[0];
    const Answer answer = call.node.read(file);
    if (answer.error == EFBIG) throw Unreadable{"it is larger than the limit of 64 MiB"};
    if (answer.error != 0) return {.error = answer.error};
    std::string text = plain_text(answer.text);
    Json found = Json::object({{"lines", lines(text).size()}});
    if (is_kernel_setting(file)) {
        std::replace(text.begin(), text.end(), '\t', ' ');
        // The few settings that hold keys are for root alone.
        if (found["lines"] == 1 && (call.node.stat(file).mode & S_IROTH) != 0) {
            found.add("value", shortened(trim(text), 200));
        }
    }
    if (call.args[1] == "number") {
        if (const auto count = to_unsigned(trim(text))) {
            found.add("number", *count);
        } else if (const auto negative = to_signed(trim(text))) {
            found.add("number", *negative);
        }
    }
    Json mismatches = Json::array();
    for (const auto& mismatch : search_lines(text, std::span{call.args}.subspan(2))) {
        mismatches.push(Json::array({mismatch.pattern, mismatch.number}));
    }
    found.add("mismatches", std::move(mismatches));
    return {std::move(found)};
}

constexpr Probe contents_probe{"file.contents", Probe::Runs::isolated, search, true};

/// `value` is one that would pass, if one is known.
Remedy correct(const std::string& file, const std::string& value) {
    if (!is_kernel_setting(file) || value.empty()) {
        return {Who::admin, "Compare it with a good node's, and restore it.",
                "sudo cat -n " + shell_quote(file)};
    }
    return {Who::admin, "Set it now, and also where it is set at boot.",
            fmt::format("echo {} | sudo tee {}", shell_quote(value), shell_quote(file))};
}

void judge_number(const std::string& file, const Json& number, const Settings& settings,
                  Verdict& verdict) {
    if (number.is_null()) throw Unreadable{"it does not hold one whole number"};
    const bool negative = number.kind() == Json::Kind::negative;
    const bool low = settings.given(minimum) && (negative || number.count() < settings[minimum]);
    const bool high = settings.given(maximum) && !negative && number.count() > settings[maximum];
    if (!low && !high) return;
    const auto& bound = low ? minimum : maximum;
    verdict.fail({
        .code = out_of_range,
        .subject = file,
        .observed = number.to_string(),
        .expected = fmt::format("at {} {}{}", low ? "least" : "most", settings[bound],
                                settings.cite(bound)),
        .source = file,
        .remedies = correct(file, std::to_string(settings[bound])),
    });
}

void judge_lines(const std::string& file, const Json& found, const Settings& settings,
                 Verdict& verdict) {
    for (const Json& mismatch : found["mismatches"].items()) {
        const std::string& pattern = mismatch.items().at(0).text();
        const auto line = mismatch.items().at(1).count();
        const bool literal = line == 0 && literal_pattern(pattern) == pattern;
        std::string observed = line == 0 ? "no match in " + plural(found["lines"].count(), "line")
                                         : fmt::format("line {} matches", line);
        if (found["value"].is_text()) observed = fmt::format("'{}'", found["value"].text());
        verdict.fail({
            .code = line == 0 ? line_missing : line_forbidden,
            .subject = file,
            .observed = observed,
            .expected = fmt::format("{} line that matches '{}'{}", line == 0 ? "a" : "no", pattern,
                                    settings.cite(match)),
            .source = line == 0 ? file : fmt::format("{}:{}", file, line),
            .remedies = correct(file, literal && file.starts_with("/proc/sys/") ? pattern : ""),
        });
    }
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    const Strings files = settings.given(sysctl) ? Strings{settings[sysctl]} : settings.all(path);
    if (files.empty()) throw Skip{"no file is configured"};
    const bool numeric = settings.given(minimum) || settings.given(maximum);
    std::vector<Strings> calls;
    for (const auto& file : files) {
        Strings& args = calls.emplace_back(written(settings, match));
        args.insert(args.begin(), {file, numeric ? "number" : "text"});
    }
    const auto replies = probe_paths(context.node, contents_probe, calls);
    Strings summaries;
    for (std::size_t i = 0; i < files.size(); ++i) {
        const std::string& file = files[i];
        verdict.about(file, [&] {
            if (is_absent(replies[i].error)) {
                if (context.node.captured()) throw Skip{"not in this tree"};
                return verdict.fail(
                    missing_path(file, settings.cite(path) + settings.cite(sysctl)));
            }
            if (!path_answered(file, replies[i], verdict)) return;
            const Json& found = replies[i].value;
            judge_lines(file, found, settings, verdict);
            if (numeric) judge_number(file, found["number"], settings, verdict);
            summaries.push_back(found["value"].is_text() ? fmt::format("{} is {}", base_name(file),
                                                                       found["value"].text())
                                                         : file + " as expected");
        });
    }
    if (!verdict.result().findings.empty()) return;
    if (summaries.empty()) throw Skip{join_some(files, 3) + " is not in this tree"};
    verdict.summary(join_some(summaries, 3));
}

void validate(const Settings& settings) {
    if (settings.given(path) && settings.given(sysctl)) {
        throw BadInput{"give 'path' or 'sysctl', not both"};
    }
    if (!settings.given(sysctl)) settings.require_for({match, minimum, maximum}, path);
    const bool judged =
        !written(settings, match).empty() || settings.given(minimum) || settings.given(maximum);
    if (!settings.empty() && !judged) {
        throw BadInput{"say what it must hold, with 'match', 'min' or 'max'"};
    }
    if (settings.given(maximum) && settings.find(minimum) > settings[maximum]) {
        throw BadInput{"'min' is above 'max'"};
    }
}

constexpr Manual manual{
    .symptoms = R"(
One node behaves unlike the rest: a user is unknown there, a name resolves differently, or a
benchmark is slower because a kernel setting was lost.)",
    .cause = R"(
Configuration management missed the node, someone edited a file by hand, or a job changed a setting
and did not put it back.)",
    .reads = R"(
Each file, up to 64 MiB. A pattern is a glob over a whole line, or a /regex/ found anywhere in one.
Lines lose their outer blanks, and in /proc/sys and /sys a tab counts as a blank. A missing file
fails, even if every pattern has a !.

    [[check]]
    id = "file.contents"
    path = "/etc/passwd"
    match = ["root:x:0:0:*", "!/^guest:/"]

    [[check]]
    id = "file.contents"
    sysctl = "vm.max_map_count"
    min = 262144

Reports and snapshots hold line numbers and no text, but for a number that 'min' or 'max' judges
and a kernel setting that anyone may read.)",
    .cures = R"(
Restore the file from its source. Put a sysctl in /etc/sysctl.d, so that it outlasts a reboot.)",
};

}  // namespace

extern constexpr Check check{
    .id = "file.contents",
    .summary = "A file or sysctl holds what it should",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::file_contents
