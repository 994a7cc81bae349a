#include "checks/check.h"
#include "checks/probe_settings.h"
#include "node/commands.h"

namespace cluster_check::node_dmi {
namespace {

struct Handle {
    static constexpr std::string_view name = "hexadecimal number";
    static std::uint64_t parse(std::string_view text) {
        if (const auto number = to_unsigned(lowercase(text), 16)) return *number;
        throw BadInput{fmt::format("'{}' is not a handle, such as \"0x000D\"", text)};
    }
};

constexpr Param<Many<Match>> match{"match", "", "Each must match a line; with a leading !, none.",
                                   ParamInfo::target};
constexpr Param<Match> type{"type", "", "Only records of this type: 17, or \"Memory Device\"."};
constexpr Param<Handle> handle{"handle", "",
                               "Only the record with this handle, in quotes: \"0x000D\"."};
constexpr Param<Flag> raw{"raw", "false", "Match the lines as printed, without their headings."};
constexpr ParamInfo params[] = {match, type, handle, raw};

constexpr Code no_record{"no-record", "the firmware's tables have no such record"};
constexpr Code line_missing{"line-missing", "the firmware's tables lack an expected line"};
constexpr Code line_forbidden{"line-forbidden", "the firmware's tables have a forbidden line"};
constexpr Code codes[] = {no_record, line_missing, line_forbidden};

struct Record {
    std::optional<std::uint64_t> handle;
    std::string type;
    std::string title;
    Strings printed;
    Strings
        full;  ///< Each after its headings: "BIOS Information: Characteristics: PCI is supported".
};

/// A record begins "Handle 0x000D, DMI type 17, 92 bytes", and tabs show what belongs to what.
std::vector<Record> parse_records(std::string_view text) {
    std::vector<Record> records(1);
    Strings headings;
    for (const auto line : lines(text)) {
        if (trim(line).empty()) continue;
        if (const auto head = words(line); line.starts_with("Handle 0x") && head.size() > 4) {
            records.push_back(
                {to_unsigned(cut(head[1], ',').first, 16), std::string{cut(head[4], ',').first}});
            headings.clear();
        } else if (records.size() > 1) {
            headings.resize(std::min(line.find_first_not_of('\t'), headings.size()));
            headings.emplace_back(trim(line));
            if (records.back().title.empty()) records.back().title = headings[0];
            records.back().full.push_back(join(headings, ": "));
            if (headings.back().ends_with(':')) headings.back().pop_back();
        }
        records.back().printed.emplace_back(line);
    }
    return records;
}

/// A config may have a hundred entries, and dmidecode runs once for them.
std::vector<Record> read_records(const Node& node) {
    const Finished finished =
        run_program(node, {{"dmidecode"}, {fmt::format("PATH={}", sys::default_path)}});
    if (!finished.succeeded()) throw Unreadable{"it " + finished.complaint()};
    auto records = parse_records(finished.out);
    if (records.size() == 1) throw Unreadable{"it finds no SMBIOS tables"};
    return records;
}

/// dmidecode leaves in the blanks that firmware pads with, and patterns may have them too.
bool finds_line(const Pattern& pattern, const std::string& line) {
    const auto text = std::string_view{pattern.text()}.substr(pattern.negated() ? 1 : 0);
    return pattern.finds(line) || pattern.finds(trim(line)) ||
           (!pattern.is_regex() && glob_matches(trim(text), line));
}

/// The tables hold serial numbers, so only a line that a finding will show leaves this probe.
Reply search(const ProbeCall& call) {
    const Settings settings = from_arguments(call.args);
    const auto kind = settings.find(type);
    const auto number = settings.find(handle);
    Strings all;
    for (const Record& record : call.node.once(read_records)) {
        if (number && record.handle != number) continue;
        if (kind && (kind->finds(record.type) || kind->finds(record.title)) == kind->negated())
            continue;
        const Strings& own = settings[raw] ? record.printed : record.full;
        all.insert(all.end(), own.begin(), own.end());
    }
    if (all.empty()) return {};
    Json mismatches = Json::array();
    for (const Pattern& pattern : settings.all(match)) {
        auto found = std::find_if(all.begin(), all.end(),
                                  [&](auto& line) { return finds_line(pattern, line); });
        if ((found != all.end()) != pattern.negated()) continue;
        // The line with the same key says what is there instead.
        if (const auto colon = pattern.text().rfind(": ");
            found == all.end() && colon != std::string::npos) {
            const std::string key = pattern.text().substr(0, colon) + ": *";
            found = std::find_if(all.begin(), all.end(),
                                 [&](auto& line) { return glob_matches(key, trim(line)); });
        }
        mismatches.push(Strings{
            pattern.text(), found == all.end() ? "no such line" : shortened(trim(*found), 200)});
    }
    return {mismatches};
}

constexpr Probe dmi_probe{"node.dmi", Probe::Runs::here, search, true};

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    if (!settings.given(match)) throw Skip{"no line is configured"};
    const Json mismatches =
        context.node.probe(dmi_probe, to_arguments(settings, params)).require("dmidecode");
    const auto fail = [&](const Code& code, std::string observed, const std::string& expected) {
        verdict.fail({
            .code = code,
            .observed = std::move(observed),
            .expected = expected + settings.cite(match),
            .source = "dmidecode",
            .remedies = {Who::admin, "Compare the firmware and the parts with a good node's.",
                         "sudo dmidecode"},
        });
    };
    if (mismatches.is_null()) {
        const ParamInfo chosen[] = {type, handle};
        return fail(no_record, "none",
                    "a record with " + join(to_arguments(settings, chosen), " "));
    }
    for (const Json& mismatch : mismatches.items()) {
        const Strings parts = mismatch.texts();
        const bool banned = parts.at(0).starts_with('!');
        fail(banned ? line_forbidden : line_missing, parts.at(1),
             fmt::format("{} line that matches '{}'", banned ? "no" : "a",
                         parts[0].substr(banned ? 1 : 0)));
    }
    if (mismatches.items().empty()) verdict.summary("DMI as expected");
}

void validate(const Settings& settings) { settings.require_for({type, handle, raw}, match); }

constexpr Manual manual{
    .symptoms = R"(
A node is slower than its siblings after a repair, or misbehaves in a way that new firmware cured on
the others.)",
    .cause = R"(
A new board came with old firmware, or a DIMM was replaced by a slower or smaller one.)",
    .reads = R"(
The output of dmidecode, which needs root. Each line is matched with its headings before it:

    [[check]]
    id = "node.dmi"
    type = "Memory Device"
    match = ["*: Configured Memory Speed: 4800 MT/s", "!*: Configured Memory Speed: 4400 MT/s"]

Reports and snapshots hold at most one line for each finding. node.inventory judges the BIOS version
and the board's name without dmidecode or root.)",
    .cures = R"(
Update the firmware, or fit the right part.)",
};

}  // namespace

extern constexpr Check check{
    .id = "node.dmi",
    .summary = "The firmware's tables list the expected parts",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::node_dmi
