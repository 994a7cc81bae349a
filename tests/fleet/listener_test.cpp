#include "fleet/listener.h"

#include <map>
#include <random>

#include "fleet/frames.h"
#include "fleet/silence.h"
#include "tests/support/support.h"

namespace cluster_check::fleet {
namespace {

/// A listener to cn0, cn1 and cn2, and the reports that it has handed on.
struct Ear {
    explicit Ear(Via via)
        : listener{via, {"cn0", "cn1", "cn2"}, [this](auto& node, auto report) {
                       reports[node].emplace_back(report);
                   }} {}

    [[nodiscard]] std::string reason(std::size_t node) const {
        return explain_silence(listener.nodes()[node], listener.voice(node),
                               {"/opt/cc", "1.0", 15s, "the end"});
    }

    std::map<std::string, Strings> reports;
    Listener listener;
};

std::string label_for(Via via, std::size_t node) {
    switch (via) {
        case Via::srun: return fmt::format("{:2}: ", node);
        case Via::open_mpi: return fmt::format("[1,{}]<stdout>:", node);
        case Via::hydra: return fmt::format("[{}] ", node);
        default: return fmt::format("cn{}: ", node);
    }
}

std::string spoken(std::string_view tag, std::string_view report) {
    return greeting_frames(tag, "1.0") + report_frames(tag, report);
}

std::string labelled(std::string_view label, std::string_view text) {
    std::string all;
    for (const auto line : lines(text)) all += fmt::format("{}{}\n", label, line);
    return all;
}

/// Takes from `rest` what the launcher would print of one node in one go.
std::string next_piece(Via via, std::size_t node, std::string_view& rest, std::mt19937& random) {
    std::size_t size = rest.find('\n') + 1;
    if (via == Via::srun) size = std::min<std::size_t>(size, 1024);
    // mpirun cuts anywhere, though hardly in the first bytes that a node writes.
    const bool greeting = contains(rest.substr(0, size), " 0 0 ");
    if (via >= Via::open_mpi && !greeting && random() % 8 == 0) size = 1 + random() % size;
    std::string piece = label_for(via, node).append(rest.substr(0, size));
    rest.remove_prefix(size);
    return via == Via::srun && !piece.ends_with('\n') ? piece + "\n" : piece;
}

}  // namespace

TEST_CASE("reports survive each launcher's cutting and interleaving") {
    std::mt19937 random{5};
    for (int round = 0; round < 100; ++round) {
        CAPTURE(round);
        const auto via = static_cast<Via>(round % 5);
        Strings reports(3);
        Strings texts;
        for (auto& report : reports) {
            report.resize(round < 10 ? 2 * frame_bytes : 1 + random() % 5000);
            for (char& byte : report) byte = static_cast<char>(random());
            texts.push_back(std::string(3000, 'b') + spoken(std::to_string(texts.size()), report));
        }
        std::vector<std::string_view> rests(texts.begin(), texts.end());
        std::string stream;
        while (rests != std::vector<std::string_view>(3)) {
            const std::size_t node = random() % 3;
            if (!rests[node].empty()) stream += next_piece(via, node, rests[node], random);
        }
        Ear ear{via};
        for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
            ear.listener.read_out(std::string_view{stream}.substr(at, size = random() % 2000));
        }
        for (std::size_t i = 0; i < 3; ++i) {
            CHECK(ear.reports[fmt::format("cn{}", i)] == Strings{reports[i]});
        }
        CHECK(ear.listener.settled() == 3);
    }
}

TEST_CASE("a node that dies in mid-line under pdsh costs no other node its report") {
    const std::string report(2000, 'r');
    const std::string good = labelled("cn1: ", spoken("one", report));
    for (std::size_t at = 0; at < good.size(); at = good.find('\n', at) + 1) {
        Ear ear{Via::pdsh};
        ear.listener.read_out(good.substr(0, at) + "cn0: cluster-check:1 zero 1 1 AAAA" +
                              good.substr(at));
        CHECK(ear.reports.size() == 1);
        CHECK(ear.reports["cn1"] == Strings{report});
    }
}

TEST_CASE("a node cannot speak for another") {
    for (const Via via : {Via::clush, Via::pdsh, Via::srun}) {
        Ear ear{via};
        const std::string forged = label_for(via, 0) + label_for(via, 1);
        ear.listener.read_out(labelled(forged, spoken("t", "forged")));
        ear.listener.read_out(labelled(label_for(via, 2), greeting_frames("u", "1.0")));
        ear.listener.read_out(labelled(label_for(via, 0), spoken("u", "with another's tag")));
        CHECK(ear.reports.empty());
    }
    // pdsh prints a last, unfinished line apart from its label.
    Ear ear{Via::pdsh};
    const std::string frame{trim(report_frames("t", "forged"))};
    ear.listener.read_out("cn0: cn2: hello\ncn1: " + frame + "cn2: \ncn1: " + frame);
    CHECK(ear.reports.empty());
}

TEST_CASE("a report with a frame missing, or past the limit, is none") {
    Ear ear{Via::clush};
    const std::string text = spoken("t", std::string(3 * frame_bytes, 'r'));
    for (const auto line : lines(text)) {
        if (!contains(line, " 2 3 ")) ear.listener.read_out(fmt::format("cn0: {}\n", line));
    }
    ear.listener.read_out("cn0: cluster-check:exit 0\ncn1: cluster-check:1 u 1 99999 AAAA .\n");
    CHECK(ear.reports.empty());
    CHECK(ear.reason(0) == "its report came incomplete");
    CHECK_HAS(ear.reason(1), "limit of 16 MiB");
    CHECK(ear.reason(2) == "the end");
}

TEST_CASE("what the launchers say becomes each node's reason") {
    Ear clush{Via::clush};
    clush.listener.read_err(
        "cn0: Authorised users only\ncn0: root@cn0: Permission denied (publickey).\r\n"
        "clush: cn0: exited with exit code 255\nclush: cn[1-2]: command timeout\n");
    CHECK(clush.reason(0) == "login refused: Permission denied (publickey).");
    CHECK(clush.reason(2) == "timed out after 15 s");

    Ear pdsh{Via::pdsh};
    pdsh.listener.read_err(
        "cn0: ssh: Could not resolve hostname cn0: Name or service not known\n"
        "cn2: cut shortpdsh@head: cn0: ssh exited with exit code 255\n"
        "pdsh@head: cn1: connect: No route to host\n");
    CHECK(pdsh.reason(0) == "unknown host: Name or service not known");
    CHECK(pdsh.reason(1) == "connect: No route to host");
    CHECK(pdsh.listener.settled() == 2);

    Ear srun{Via::srun};
    srun.listener.read_err(
        "srun: error: cn[0,2]: tasks 0,2: Killed\nsrun: error: Node failure on cn1\n"
        "srun: warning: first\nsrun: error: Application launch failed: Why\nsrun: Job step "
        "aborted\n");
    CHECK(srun.reason(2) == "srun: Killed");
    CHECK(srun.reason(1) == "Slurm reports a node failure");
    CHECK(srun.listener.complaint() == "srun: error: Application launch failed: Why");
}

}  // namespace cluster_check::fleet
