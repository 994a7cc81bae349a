#include "checks/pci/aer.h"

#include "node/counters.h"
#include "node/pci.h"

namespace cluster_check::pci_links {
namespace {

struct Severity {
    const char* file;
    const char* noun;
    Code code;
    Status status;
    Allowance allowance;
    std::string expected;
};

struct Errors {
    std::uint64_t total;
    std::string kinds;  ///< "RxErr, BadTLP"
};

/// Each line is a kind of error and its count, and the last is their total.
Errors read_errors(const Node& node, const std::string& path) {
    const auto text = find_text(node, path);
    if (!text) return {};
    Strings kinds;
    for (const auto line : lines(*text)) {
        const auto blank = line.rfind(' ');
        const auto count = to_unsigned(line.substr(blank + 1));
        if (!count) break;
        if (line.starts_with("TOTAL_")) return {*count, join_some(kinds, 3)};
        if (*count > 0) kinds.emplace_back(line.substr(0, blank));
    }
    throw malformed(path, *text, "counts and their total");
}

void judge_function(const Node& node, const PciFunction& function, const Severity& severity,
                    Counters& counters, Verdict& verdict) {
    const std::string path = function.path + severity.file;
    const Errors errors = read_errors(node, path);
    const auto growth = counters.since_zero(path, errors.total, severity.allowance);
    // A recovery from a fatal error is worth knowing of until the next boot.
    if (!growth && (errors.total == 0 || severity.code.name != aer_fatal.name)) return;
    std::string observed = growth ? plural(growth->count, severity.noun) + " " + growth->when()
                                  : plural(errors.total, severity.noun) + ", none of them recent";
    if (!errors.kinds.empty()) observed += " (" + errors.kinds + ")";
    verdict.report(
        growth ? severity.status : Status::warn,
        {
            .code = severity.code,
            .subject = function.address,
            .observed = observed,
            .expected = severity.expected,
            .source = path,
            .remedies = {Who::admin, "Read the kernel's account; reseat the card and its riser.",
                         "sudo dmesg | grep -F " + shell_quote(function.address)},
            .action = Action::hold,
        });
}

}  // namespace

std::size_t judge_aer(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    std::vector<const PciFunction*> counting;
    for (const PciFunction& function : read_pci_functions(node)) {
        if (exists(node, function.path + "aer_dev_fatal")) counting.push_back(&function);
    }
    if (counting.empty()) return 0;

    const Settings& settings = context.settings;
    const Allowance hourly{settings[max_corrected], 1h};
    const Status too_many = settings.given(max_corrected) ? Status::fail : Status::warn;
    const auto bound =
        fmt::format("at most {} an hour{}", hourly.count, settings.cite(max_corrected));
    // Drivers cause non-fatal errors on sound hardware, by asking for what a device lacks.
    const Severity severities[] = {
        {"aer_dev_fatal", "fatal error", aer_fatal, Status::fail, {}, "none"},
        {"aer_dev_nonfatal", "uncorrected error", aer_nonfatal, Status::warn, {}, "none"},
        {"aer_dev_correctable", "corrected error", aer_corrected, too_many, hourly, bound},
    };
    Counters counters{node, std::string{context.check.id}, settings[keep]};
    for (const PciFunction* function : counting) {
        for (const Severity& severity : severities) {
            verdict.about(function->address,
                          [&] { judge_function(node, *function, severity, counters, verdict); });
        }
    }
    for (auto& note : counters.save()) verdict.note(std::move(note));
    return counting.size();
}

}  // namespace cluster_check::pci_links
