#include "fleet/order.h"

#include "fleet/frames.h"

namespace cluster_check::fleet {
namespace {

constexpr int order_format = 1;

// A login shell hands these on, and it may be csh: so each is one line, and has no "!".

constexpr std::string_view copy_and_run =
    R"(d=; trap 'rm -rf "$d"' EXIT; trap 'exit 1' HUP INT TERM PIPE; )"
    // The first folder that has room and is not mounted noexec.
    R"(for t in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm "$HOME"; do )"
    R"(d=$(mktemp -d "$t/cluster-check.XXXXXXXX") || continue; p=$d/cluster-check; )"
    R"(head -c "$1" /dev/zero >"$p" && chmod 700 "$p" && [ -x "$p" ] && break; )"
    R"(rm -rf "$d"; d=; done 2>/dev/null; )"
    R"(if [ -z "$d" ]; then echo no folder can hold and run a copy >&2; false; )"
    R"(elif cat >"$p" && [ $(wc -c <"$p") -eq "$1" ]; then "$p" "$2" <"$p"; )"
    R"(else echo the copy came incomplete >&2; false; fi)";

/// The shell itself succeeds, because mpirun would stop the other nodes for one that fails.
/// It tells the status twice, in case pdsh joins one line to another node's.
Strings in_shell(std::string_view script, std::string first, const Order& order) {
    return {
        "/bin/sh",
        "-c",
        fmt::format("echo; {0}; s=$?; echo >&2; echo; echo {1}$s; echo {1}$s", script, exit_mark),
        "sh",
        std::move(first),
        order_word(order)};
}

}  // namespace

std::string order_word(const Order& order) {
    const Json json = Json::object({
        {"format", order_format},
        {"arguments", order.arguments},
        {"folder", order.folder},
        {"environment", order.environment},
        {"hostfile_variable", order.hostfile_variable},
        {"hostfile", order.hostfile},
        {"config_bytes", order.config_bytes},
        {"configs", order.configs},
    });
    return std::string{order_option} + to_base64(json.dump());
}

Order parse_order(std::string_view word) {
    return at_place("the fleet's order", [&] {
        const Json json = Json::parse(from_base64(word.substr(order_option.size())).value_or(""));
        if (json["format"] != order_format) throw BadInput{"it is from another version"};
        return Order{
            .arguments = json["arguments"].texts(),
            .folder = json["folder"].text(),
            .environment = json["environment"].texts(),
            .hostfile_variable = json["hostfile_variable"].text(),
            .hostfile = json["hostfile"].text(),
            .config_bytes = json["config_bytes"].count(),
            .configs = json["configs"].text(),
        };
    });
}

std::string pack_configs(std::span<const ConfigFile> files) {
    Json all = Json::array();
    for (const auto& [path, text] : files) all.push(Json::object({{"path", path}, {"text", text}}));
    return all.dump();
}

std::vector<ConfigFile> unpack_configs(std::string_view text) {
    std::vector<ConfigFile> files;
    const Json all = at_place("the fleet's config", [&] { return Json::parse(text); });
    for (const Json& file : all.items())
        files.push_back({file["path"].text(), file["text"].text()});
    return files;
}

Strings node_command(const std::string& program, const Order& order) {
    return in_shell(R"("$@")", program, order);
}

Strings copying_command(std::uint64_t input_bytes, const Order& order) {
    return in_shell(copy_and_run, std::to_string(input_bytes), order);
}

}  // namespace cluster_check::fleet
