// Made-up reports of nodes, under the ids of real checks so that their tolerances apply.
#pragma once

#include "fleet/merger.h"
#include "tests/support/support.h"

namespace cluster_check::fleet {

/// A node that a test changes step by step. It starts as a healthy one with 256 GiB and no GPU.
struct MadeUp {
    explicit MadeUp(std::string host) : report{"0.1.0", std::move(host), "2026-12-25T10:00:00Z"} {
        fact("cpu.topology", "packages", 2).fact("cpu.topology", "cores", 64);
        fact("node.inventory", "product", "R650").fact("node.inventory", "bios", "2.19.0");
        fact("gpu.health", "count", 0).gib(256);
    }

    Result& result(const std::string& check) {
        for (Result& known : report.results) {
            if (known.check == check) return known;
        }
        return report.results.emplace_back(Result{check});
    }

    MadeUp& fact(const std::string& check, std::string_view name, Json value) {
        result(check).facts.set(name, std::move(value));
        return *this;
    }

    MadeUp& metric(const std::string& check, std::string_view name, double value) {
        result(check).metrics.set(name, value);
        return *this;
    }

    MadeUp& gib(std::uint64_t size, std::uint64_t kib_less = 0) {
        return fact("memory.size", "total_kib", size * MiB - kib_less);
    }

    MadeUp& finding(const std::string& check, Status status, std::string code,
                    std::string observed = "this", std::string waiver = "") {
        result(check).findings.push_back({.code = std::move(code),
                                          .status = status,
                                          .observed = std::move(observed),
                                          .waived = std::move(waiver)});
        return *this;
    }

    Report report;
};

/// Changes node number n, which counts from 1.
using Edit = std::function<void(MadeUp& node, int n)>;

/// cn001 and so on.
inline Merger merger_of(int count, const Edit& edit) {
    Merger merger;
    for (int n = 1; n <= count; ++n) {
        MadeUp node{fmt::format("cn{:03}", n)};
        edit(node, n);
        merger.add(node.report);
    }
    return merger;
}

inline Fleet fleet_of(int count, const Edit& edit) { return merger_of(count, edit).finish(); }

/// "cn007 bios; cn[001-002] total_kib".
inline std::string outliers_in(const Fleet& fleet) {
    Strings all;
    for (const Outlier& one : fleet.outliers) all.push_back(one.nodes.names + " " + one.name);
    return join(all, "; ");
}

}  // namespace cluster_check::fleet
