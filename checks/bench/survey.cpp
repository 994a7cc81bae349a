#include "checks/bench/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace cluster_check::bench {
namespace {

using Team = std::vector<const Cpu*>;
using Part = std::uint64_t Cpu::*;

constexpr double undisturbed_share = 0.95;
constexpr std::size_t enough_windows = 20;

std::map<std::uint64_t, Team> teams_by(std::span<const Cpu> cpus, Part part) {
    std::map<std::uint64_t, Team> teams;
    for (const Cpu& cpu : cpus) {
        if (cpu.ours) teams[cpu.*part].push_back(&cpu);
    }
    return teams;
}

/// Threads that share a core or a memory controller gain when one of them is kept waiting, so
/// their rates are added window by window, and only windows in which all of them ran count.
Unit sum_up(std::uint64_t id, const Team& team) {
    Unit unit{.id = id};
    std::vector<double> undisturbed;
    double all_rates = 0;
    double all_shares = 0;
    const std::size_t windows = team[0]->windows.size();
    for (std::size_t i = 0; i < windows; ++i) {
        double rate = 0;
        double share = 0;
        for (const Cpu* cpu : team) {
            rate += cpu->windows[i].rate;
            share += cpu->windows[i].share / static_cast<double>(team.size());
        }
        if (share >= undisturbed_share) undisturbed.push_back(rate);
        all_rates += rate;
        all_shares += share;
    }
    if (undisturbed.size() >= enough_windows) {
        unit.rate = upper_quartile(undisturbed);
    } else {
        unit.rate = all_rates / static_cast<double>(windows);
        unit.share = all_shares / static_cast<double>(windows);
        unit.doubt = "other work or a CPU quota kept the test waiting";
    }
    unit.wrong = std::any_of(team.begin(), team.end(), [](const Cpu* cpu) { return cpu->wrong; });
    return unit;
}

struct Company {
    std::uint64_t ours = 0;
    double others = 0;  ///< How many CPUs' worth of work ran on those that are not.
    double size = 0;
};

Company company_in(std::span<const Cpu> cpus, Part part, std::uint64_t id) {
    Company company;
    for (const Cpu& cpu : cpus) {
        if (cpu.*part != id) continue;
        ++company.size;
        company.ours += cpu.ours ? 1 : 0;
        company.others += cpu.ours ? 0 : cpu.busy;
    }
    return company;
}

}  // namespace

double upper_quartile(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() * 3 / 4];
}

std::vector<Unit> survey_cores(std::span<const Cpu> cpus) {
    std::vector<Unit> units;
    for (const auto& [id, team] : teams_by(cpus, &Cpu::core)) {
        Unit unit = sum_up(id, team);
        // The more cores of a socket work, the lower is their clock.
        const Company socket = company_in(cpus, &Cpu::package, team[0]->package);
        unit.kind =
            fmt::format("{}, {} of {} in the socket", team[0]->kind, team.size(), socket.ours);
        if (company_in(cpus, &Cpu::core, id).others > 0.1) {
            unit.doubt = "other work ran on another thread of the core";
        } else if (socket.others > socket.size / 4) {
            unit.doubt = "other work drew on the socket's power";
        }
        units.push_back(std::move(unit));
    }
    return units;
}

std::vector<Unit> survey_numa_nodes(std::span<const Cpu> cpus) {
    // Work on any CPU can use any node's memory.
    double others = 0;
    for (const Cpu& cpu : cpus) others += cpu.ours ? 0 : cpu.busy;

    std::vector<Unit> units;
    for (const auto& [id, team] : teams_by(cpus, &Cpu::numa_node)) {
        Unit unit = sum_up(id, team);
        // Until the memory is saturated, bandwidth grows with the cores and the caches they sit by.
        std::map<std::string, std::uint64_t> threads;
        std::map<std::uint64_t, bool> cores;
        std::uint64_t cache_bytes = 0;
        for (const Cpu* cpu : team) {
            ++threads[cpu->kind];
            cores[cpu->core] = true;
            cache_bytes += cpu->cache_bytes;
            if (cpu->remote) unit.doubt = "the test was given another node's memory";
        }
        unit.kind = fmt::format("{} cores, {} MiB", cores.size(), (cache_bytes + (1 << 19)) >> 20);
        for (const auto& [kind, count] : threads)
            unit.kind += fmt::format(", {} x {}", count, kind);
        if (others > 0.5) unit.doubt = "other work ran on CPUs that the test may not use";
        units.push_back(std::move(unit));
    }
    return units;
}

Json to_json(const Unit& unit) {
    return Json::object({{"id", unit.id},
                         {"kind", unit.kind},
                         {"rate", unit.rate},
                         {"share", unit.share},
                         {"doubt", unit.doubt},
                         {"wrong", unit.wrong}});
}

Unit unit_from_json(const Json& json) {
    return {json["id"].count(),     json["kind"].text(),  json["rate"].number(),
            json["share"].number(), json["doubt"].text(), json["wrong"].flag()};
}

}  // namespace cluster_check::bench
