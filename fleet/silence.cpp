#include "fleet/silence.h"

#include <fmt/core.h>

#include <cctype>

#include "sys/child.h"

namespace cluster_check::fleet {
namespace {

/// So that nodes which say the same of themselves fold into one entry.
std::string without_name(std::string text, const std::string& node) {
    const auto in_word = [&](std::size_t at) {
        return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    for (auto at = text.find(node); at != text.npos; at = text.find(node, at + 1)) {
        if (!in_word(at - 1) && !in_word(at + node.size())) text.replace(at, node.size(), "NODE");
    }
    return text;
}

/// ssh's own messages hold addresses and ports, which differ from node to node.
std::string ssh_trouble(const std::string& said) {
    const auto cause = trim(std::string_view{said}.substr(said.rfind(':') + 1));
    if (contains(said, "connect to host")) return fmt::format("cannot connect: {}", cause);
    if (contains(said, "resolve hostname")) return fmt::format("unknown host: {}", cause);
    if (contains(said, "Permission denied")) return fmt::format("login refused: {}", cause);
    if (said.starts_with("Connection ")) {
        return contains(said, "timed out") ? "the connection timed out" : "the connection was lost";
    }
    return said.empty() ? "the connection was lost" : "ssh failed: " + said;
}

}  // namespace

std::string explain_silence(const std::string& node, const Voice& voice,
                            const Circumstances& circumstances) {
    const auto& [program, version, node_timeout, ending] = circumstances;
    if (!voice.version.empty() && voice.version != version) {
        return fmt::format("runs version {} of cluster-check, not {}", voice.version, version);
    }
    if (voice.too_long) return "its report is longer than the limit of 16 MiB";
    const std::string said =
        without_name(voice.last_err.empty() ? voice.last_out : voice.last_err, node);
    const std::string quote = said.empty() ? "" : ": " + said;
    const std::string when = voice.begun ? " in mid-report" : "";
    if (voice.exit == 127 && !program.empty() && contains(said, "not found")) {
        return fmt::format("has no {}; use --copy or --remote", program);
    }
    if (const auto status = voice.exit.value_or(0); status > 128 && status <= 128 + 64) {
        return fmt::format("was killed by {}{}",
                           sys::describe_signal(static_cast<int>(status - 128)), when);
    }
    if (voice.exit > 0) return fmt::format("exited with status {}{}{}", *voice.exit, when, quote);
    if (voice.exit) return voice.begun ? "its report came incomplete" : "gave no report" + quote;
    if (voice.timed_out) return fmt::format("timed out after {}", format_duration(node_timeout));
    if (voice.lost == 255) {
        return voice.heard && !voice.version.empty()
                   ? "the connection was lost" + when
                   : ssh_trouble(without_name(voice.last_err, node));
    }
    if (voice.lost) {
        return fmt::format("its shell exited with status {}{}{}", *voice.lost, when, quote);
    }
    if (!voice.verdict.empty()) return without_name(voice.verdict, node) + when;
    return ending + when + (voice.heard ? "" : quote);
}

}  // namespace cluster_check::fleet
