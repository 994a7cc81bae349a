#include <cmath>
#include <map>
#include <set>

#include "checks/mpi/pairs_blame.h"
#include "checks/mpi/pairs_rank.h"
#include "checks/mpi/ranks.h"
#include "core/lists.h"
#include "core/nodeset.h"

namespace cluster_check::mpi_pairs {
namespace {

constexpr std::uint64_t most_nodes = 2048;  ///< Their lines must fit in a command's output.
/// A wait for a CPU explains a few time slices of a message's time, and no more.
constexpr double most_excused_us = 50'000;

constexpr Param<Rate> min_bandwidth{"min_bandwidth", "", "Fail a node that reaches less."};
constexpr Param<Time> max_latency{"max_latency", "", "Fail a node whose messages take longer."};
constexpr ParamInfo params[] = {min_bandwidth, max_latency, mpi::library_param};

constexpr Code slow_node{"slow-node", "a node's messages are slower than the others'"};
constexpr Code slow_group{"slow-group", "some nodes are fast only among themselves"};
constexpr Code too_slow{"too-slow", "messages between nodes are too slow"};
constexpr Code codes[] = {slow_node, slow_group, too_slow};

constexpr Tolerance tolerances[] = {{"gbit_per_s", Compare::low, 0.25},
                                    {"latency_us", Compare::high, 1, 2}};

/// Turns microseconds for the large message into Gb/s, and back.
double per_large_message(double value) { return large_message * 8 / 1e3 / value; }
double rounded(double value) { return std::round(value * 100) / 100; }

struct Measure {
    std::size_t column;  ///< In a meeting's array.
    Margin margin;
    std::string (*format)(double microseconds);
};

// A link at half its rate in one direction only takes 1.5 times as long there and back. The far
// side of a healthy fabric has up to twice the latency of the near one.
constexpr Measure bandwidth{3, {1.4, 0}, [](double us) {
                                return fmt::format("{:.4g} Gb/s", rounded(per_large_message(us)));
                            }};
constexpr Measure latency{
    1, {2.5, 2}, [](double us) { return fmt::format("{:.{}f} us latency", us, us < 100 ? 1 : 0); }};

std::vector<Link> links_of(const mpi::Launched& launched, const Measure& measure) {
    std::vector<Link> links;
    for (const Json& line : launched.ranks) {
        for (const Json& meeting : line["pairs"].items()) {
            const auto& figures = meeting.items();
            links.push_back(
                {line["rank"].count(), figures.at(0).count(),
                 figures.at(measure.column).number() / 1e3,
                 std::min(figures.at(measure.column + 1).number() / 1e3, most_excused_us)});
        }
    }
    return links;
}

class Judge {
public:
    Judge(const mpi::Launched& launched, Verdict& verdict)
        : launched_{launched}, verdict_{verdict} {
        std::map<std::string, std::size_t> ranks_on;
        for (const Json& line : launched.ranks) ++ranks_on[line["host"].text()];
        for (const Json& line : launched.ranks) {
            const std::string& host = line["host"].text();
            names_.push_back(ranks_on[host] > 1 ? fmt::format("{}/rank{}", host, names_.size())
                                                : host);
        }
        if (ranks_on.size() == names_.size()) return;
        verdict.note(
            fmt::format("{} ranks ran on {}, so some pairs may not have crossed the network",
                        names_.size(), plural(ranks_on.size(), "host")));
    }

    /// Compares the nodes with one another, and with `bound_us` if there is one. Returns the usual
    /// time.
    double compare(const Measure& measure, std::optional<double> bound_us,
                   const std::string& cited) {
        const auto links = links_of(launched_, measure);
        const Blame blame = assign_blame(names_.size(), links, measure.margin);
        if (bound_us) judge_bound(measure, links, blame, *bound_us, cited);
        for (const Culprit& culprit : blame.culprits) judge_culprit(measure, blame, culprit);
        undecided_.insert(blame.undecided.begin(), blame.undecided.end());
        return blame.usual_us;
    }

    void report_undecided() {
        std::erase_if(undecided_, [&](std::size_t rank) { return named_.contains(rank); });
        if (undecided_.empty()) return;
        verdict_.unknown(
            fold({undecided_.begin(), undecided_.end()}),
            "slow with every partner, but the partners were slow too, or the ranks had "
            "to wait for their CPUs");
    }

private:
    [[nodiscard]] std::string fold(const Ranks& ranks) const {
        Strings names;
        for (const std::size_t rank : ranks) names.push_back(names_[rank]);
        return fold_names(std::move(names));
    }

    [[nodiscard]] Remedies node_remedies(const Ranks& ranks) const {
        Strings hosts;
        for (const std::size_t rank : ranks) hosts.push_back(launched_.ranks[rank]["host"].text());
        const std::string set = shell_quote(fold_names(std::move(hosts)));
        return {Remedy{Who::admin, "Look for a slow or failing link, a narrow slot or a busy CPU.",
                       fmt::format("cluster-check fleet -w {} fabric pci net cpu", set)},
                Remedy{Who::user,
                       "Run elsewhere meanwhile: edit the host file, or under Slurm submit with "
                       "--exclude=" +
                           set + "."}};
    }

    /// A node is held to the bound with its best partner, unless it met only slow ones.
    void judge_bound(const Measure& measure, std::span<const Link> links, const Blame& blame,
                     double bound_us, const std::string& cited) {
        std::vector<bool> excused(names_.size());
        for (const Link& link : links) {
            if (link.best_us - link.excused_us <= bound_us)
                excused[link.one] = excused[link.other] = true;
        }
        Ranks missed;
        double worst = 0;
        for (std::size_t rank = 0; rank < names_.size(); ++rank) {
            if (blame.best_us[rank] <= bound_us) continue;
            const bool unlucky = blame.usual_us <= bound_us && is_among(rank, blame.undecided);
            if (excused[rank] || unlucky) {
                undecided_.insert(rank);
                continue;
            }
            missed.push_back(rank);
            worst = std::max(worst, blame.best_us[rank]);
        }
        if (missed.empty()) return;
        named_.insert(missed.begin(), missed.end());
        verdict_.fail({
            .code = too_slow,
            .subject = fold(missed),
            .observed = fmt::format("{} with the best partner{}", measure.format(worst),
                                    missed.size() > 1 ? ", for the slowest of them" : ""),
            .expected = fmt::format("{} or better{}", measure.format(bound_us), cited),
            .source = launched_.command,
            .remedies = node_remedies(missed),
        });
    }

    void judge_culprit(const Measure& measure, const Blame& blame, const Culprit& culprit) {
        const auto named = [&](std::size_t rank) { return named_.contains(rank); };
        if (std::all_of(culprit.ranks.begin(), culprit.ranks.end(), named)) return;
        named_.insert(culprit.ranks.begin(), culprit.ranks.end());
        const bool alone = culprit.ranks.size() == 1;
        verdict_.warn({
            .code = alone ? slow_node : slow_group,
            .subject = fold(culprit.ranks),
            .observed = fmt::format("at best {} with {} nodes that are fast with others",
                                    measure.format(culprit.best_us), culprit.partners),
            .expected = fmt::format("about {}, as {}", measure.format(blame.usual_us),
                                    alone ? "the others reach" : "within each side"),
            .source = launched_.command,
            .remedies = alone
                            ? node_remedies(culprit.ranks)
                            : Remedies{Remedy{Who::admin,
                                              "Check the links between their switch and the rest.",
                                              "iblinkinfo --switches-only"},
                                       Remedy{Who::user, "Keep the job to one side meanwhile."}},
        });
    }

    const mpi::Launched& launched_;
    Verdict& verdict_;
    Strings names_;
    std::set<std::size_t> named_;  ///< A node gets one finding, whichever way it is slow.
    std::set<std::size_t> undecided_;
};

mpi::Launched launch(const Context& context, Verdict& verdict) {
    const Job& job = context.job;
    const mpi::Launcher launcher{context};
    if (job.hostfile.empty() && job.launcher.size() < 2 && !mpi::in_batch_job(context.node)) {
        throw Skip{"needs several nodes: a batch job, --hostfile, or hosts in --mpirun"};
    }
    const auto nodes = job.nodes ? job.nodes : launcher.ranks_given();
    if (!nodes && launcher.program().family == mpi::Family::unknown && !launcher.is_srun()) {
        throw Unreadable{
            "cannot ask this launcher for one rank on each node; give it -n NODES in --mpirun"};
    }
    if (job.nodes > most_nodes) {
        throw Unreadable{
            fmt::format("takes at most {} nodes at a time, not {}", most_nodes, *job.nodes)};
    }
    mpi::Launched launched = launcher.run(
        {.ranks = nodes.value_or(2), .task = {"pairs"}, .spread = true, .one_per_node = true});
    if (!launched.trouble.empty() && launched.line_of(0)["size"] == launched.ranks.size()) {
        verdict.note("every rank gave its figures, but the job did not end well; see mpi.launch");
        launched.trouble.clear();
    }
    launched.require_world(launched.ranks.size());
    return launched;
}

void run(const Context& context, Verdict& verdict) {
    const mpi::Launched launched = launch(context, verdict);
    const std::size_t size = launched.ranks.size();
    if (size < 2) throw Skip{"the job has only one node"};

    const Settings& settings = context.settings;
    const auto least_rate = settings.find(min_bandwidth);
    const auto most_time = settings.find(max_latency);
    Judge judge{launched, verdict};
    const double large_us = judge.compare(
        bandwidth, least_rate ? std::optional{per_large_message(*least_rate)} : std::nullopt,
        settings.cite(min_bandwidth));
    const double small_us = judge.compare(
        latency, most_time ? std::optional{to_seconds(*most_time) * 1e6} : std::nullopt,
        settings.cite(max_latency));
    judge.report_undecided();

    verdict.fact("mpi", launched.label());
    verdict.metric("nodes", size);
    verdict.metric("latency_us", rounded(small_us));
    verdict.metric("gbit_per_s", rounded(per_large_message(large_us)));
    const std::string summary = fmt::format(
        "{} and {} between {} nodes", bandwidth.format(large_us), latency.format(small_us), size);
    // With nothing to hold the one pair against, nothing was judged.
    if (size == 2 && !least_rate && !most_time)
        throw Skip{summary + ", too few to tell a slow one"};
    verdict.summary(summary);
    if (size == 2) verdict.note("two nodes are too few to tell which is the slower");
}

void validate(const Settings& settings) {
    if (settings.find(min_bandwidth) == 0.0) throw BadInput{"min_bandwidth must be above 0"};
    if (settings.find(max_latency) == Duration{}) throw BadInput{"max_latency must be above 0"};
}

constexpr Manual manual{
    .symptoms = R"(
The same job takes longer on some sets of nodes than on others, and the time goes into MPI calls on
every rank, so that a profile does not show where it starts.)",
    .cause = R"(
One node's link came up slow or narrow or resends packets, its adapter sits in a narrow slot, or it
fell back to TCP. Or a switch has lost uplinks. All ranks then wait for the slowest.)",
    .reads = R"(
It starts one rank on each node of the batch job, of --hostfile, or of the hosts in --mpirun, up to
2048. The ranks are this program, so it must have the same path on each. In at most eight rounds of
disjoint pairs, neighbours first, they time messages of 8 bytes and of 4 MiB there and back. The
metrics 'latency_us' and 'gbit_per_s' are one way, for the median node with its best partner.

A pair is slow if the large message takes 1.4 times as long as that, or the small one 2.5 times and
2 us more. One fast pair clears both its nodes. A node, or a group that is fast only within itself,
is named if it is slow with at least two nodes that are cleared. Distant pairs are held only to what
other distant pairs reach, and time spent waiting for a CPU is excused.

It takes three nodes to name one. Two are measured, and judged only by min_bandwidth and
max_latency. Those are also the only way to find that most nodes are slow.)",
    .cures = R"(
Run the fabric and pci checks on the node, then reseat or replace its cable or adapter. For a group,
check the uplinks of its switch. If all nodes are slow, mpi.launch tells whether MPI uses TCP.)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.pairs",
    .summary = "No node's messages are much slower than the others'",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = [](const Job& job) { return job.uses_mpi() && job.nodes > 1U; },
    .timeout = 120s,
    .tolerances = tolerances,
};

}  // namespace cluster_check::mpi_pairs
