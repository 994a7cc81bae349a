#include "node/slurm.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/input.h"
#include "core/nodeset.h"
#include "node/caller.h"
#include "node/files.h"

namespace cluster_check {
namespace {

using SlurmKeys = std::map<std::string, std::string>;  // Keys in lower case.

/// Reads a slurm.conf and what it includes, and keeps what concerns one host.
class SlurmConf {
public:
    SlurmConf(const Node& node, std::string host) : node_{node}, host_{std::move(host)} {}

    void read(const std::string& path, int depth = 0) {
        constexpr int deepest = 32;
        if (depth > deepest) throw Unreadable{path + ": includes nest deeper than the limit of 32"};
        if (depth == 0) folder_ = dir_name(path);
        const std::string text = read_text(node_, path);
        std::string line;
        for (const auto physical : lines(text)) {
            line += trim(cut(physical, '#').first);
            if (line.ends_with('\\')) {
                line.back() = ' ';
            } else {
                read_line(std::exchange(line, {}), depth);
            }
        }
    }

    SlurmKeys settings;
    Strings controllers;
    std::optional<SlurmKeys> own;  ///< This host's NodeName line, with the defaults before it.

private:
    void read_line(const std::string& line, int depth) {
        const auto parts = words(line);
        if (parts.size() == 2 && lowercase(parts[0]) == "include") {
            std::string path{parts[1]};
            if (const auto at = path.find("%c"); at != std::string::npos)
                path.replace(at, 2, settings["clustername"]);
            if (!path.starts_with('/')) path = folder_ + "/" + path;
            // A pattern is left out, which at worst leaves this node unnamed.
            if (!contains(path, "*")) read(path, depth + 1);
            return;
        }
        SlurmKeys keys;
        for (const auto part : parts) {
            auto [key, value] = cut(part, '=');
            if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
                value = value.substr(1, value.size() - 2);
            keys[lowercase(key)] = value;
        }
        if (keys.contains("nodename")) return read_node(std::move(keys));
        if (keys.contains("slurmctldhost")) {
            for (const auto host : split(keys["slurmctldhost"], ','))
                controllers.emplace_back(host);
        }
        for (auto& [key, value] : keys) settings[key] = value;
    }

    void read_node(SlurmKeys keys) {
        const bool is_default = lowercase(keys["nodename"]) == "default";
        keys.merge(SlurmKeys{defaults_});
        if (is_default) defaults_ = keys;
        if (is_default || own) return;
        try {
            for (const char* key : {"nodename", "nodehostname"}) {
                if (keys[key].empty()) continue;
                const NodeSet set{keys[key]};
                const std::string_view name = set.contains(host_) ? host_ : cut(host_, '.').first;
                if (!set.contains(name)) continue;
                // Ports and addresses may be lists too, in the order of the names.
                for (const char* listed : {"port", "nodeaddr"}) {
                    if (keys[listed].find_first_of("[,-") != std::string::npos)
                        keys[listed] = pick(set, name, listed, keys[listed]);
                }
                own = keys;
                return;
            }
        } catch (const BadInput&) {
            // Slurm has its own complaints about such a line, and it is not this node's.
        }
    }

    static std::string pick(const NodeSet& set, std::string_view name, std::string_view key,
                            const std::string& list) {
        const Strings names = set.names();
        const Strings values =
            NodeSet{key == "port" && !contains(list, "[") ? "[" + list + "]" : list}.names();
        const auto place =
            static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
        return values[std::min(place, values.size() - 1)];
    }

    const Node& node_;
    std::string host_;
    std::string folder_;
    SlurmKeys defaults_;
};

std::string or_else(const std::string& value, const std::string& fallback) {
    return value.empty() ? fallback : value;
}

std::string munge_socket(const std::string& auth_info) {
    for (const auto option : split(auth_info, ',')) {
        if (option.starts_with("socket=")) return std::string{option.substr(7)};
        if (option.starts_with('/')) return std::string{option};
    }
    return "/run/munge/munge.socket.2";
}

/// Arguments: the file and the host. A site's config stays in here; only addresses come out.
Reply read_slurm_conf(const ProbeCall& call) {
    SlurmConf conf{call.node, call.args[1]};
    conf.read(call.args[0]);
    if (!conf.own) return {};
    SlurmKeys& keys = conf.settings;
    const std::string network = lowercase(keys["communicationparameters"]);
    const std::string host = contains(network, "noinaddrany")
                                 ? or_else((*conf.own)["nodeaddr"], call.args[1])
                             : contains(network, "disableipv4") ? "::1"
                                                                : "127.0.0.1";
    const std::string port = or_else((*conf.own)["port"], or_else(keys["slurmdport"], "6818"));
    Json reply = Json::object({{"slurmd", Address{host, port}.text()}});

    for (const char* old : {"control", "backup"}) {
        const auto name = or_else(keys[old + std::string{"addr"}],
                                  keys[old[0] == 'c' ? "controlmachine" : "backupcontroller"]);
        if (!name.empty()) conf.controllers.push_back(name);
    }
    if (!keys["slurmctldaddr"].empty()) conf.controllers = {keys["slurmctldaddr"]};
    Json controllers = Json::array();
    for (const auto& entry : conf.controllers) {
        const auto [name, address] = cut(entry, '(');  // "head(10.0.0.1)"
        controllers.push(
            Address{std::string{address.empty() ? name : cut(address, ')').first},
                    or_else(std::string{cut(keys["slurmctldport"], '-').first}, "6817")}
                .text());
    }
    reply.add("controllers", controllers);
    if (or_else(keys["authtype"], "auth/munge") == "auth/munge")
        reply.add("munge", "unix:" + munge_socket(keys["authinfo"]));
    return {reply};
}

/// The same arguments.
Reply read_node_line(const ProbeCall& call) {
    SlurmConf conf{call.node, call.args[1]};
    conf.read(call.args[0]);
    if (!conf.own) return {};
    SlurmKeys& own = *conf.own;
    const auto number = [&](const char* key, std::uint64_t usual) {
        if (own[key].empty()) return usual;
        const bool kilo = lowercase(own[key]).ends_with('k');
        const auto value = to_unsigned(own[key].substr(0, own[key].size() - (kilo ? 1 : 0)));
        if (!value) throw malformed(fmt::format("{}: {}", call.args[0], key), own[key], "a number");
        return capped_product(*value, kilo ? 1024 : 1);
    };
    const auto sockets =
        number("sockets", capped_product(number("boards", 1), number("socketsperboard", 1)));
    const auto threads = capped_product(
        sockets, capped_product(number("corespersocket", 1), number("threadspercore", 1)));
    std::uint64_t percent = lowercase(own["state"]) == "cloud" ? 90 : 100;
    for (const auto option : split(conf.settings["slurmctldparameters"], ',')) {
        const auto [name, value] = cut(option, '=');
        if (lowercase(name) == "node_reg_mem_percent")
            percent = to_unsigned(cut(value, '.').first).value_or(percent);
    }
    const bool overrides =
        contains(lowercase(conf.settings["slurmdparameters"]), "config_overrides");
    return {Json::object({{"cpus", number("cpus", number("procs", threads))},
                          {"threads", threads},
                          {"memory_mb", number("realmemory", 1)},
                          {"percent", percent},
                          {"gres", own["gres"]},
                          {"overrides", overrides}})};
}

constexpr Probe slurm_probe{"slurm.daemons", Probe::Runs::here, read_slurm_conf, true};
constexpr Probe node_line_probe{"slurm.resources", Probe::Runs::here, read_node_line, true};

/// The slurm.conf in use, and what the probe finds in it: null if it does not name this node.
std::pair<std::string, Json> ask_slurm_conf(const Node& node, const Probe& probe) {
    Strings places{"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                   "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"};
    if (const auto chosen = find_variable(node, "SLURM_CONF"))
        places.insert(places.begin(), *chosen);
    for (const auto& path : places) {
        if (!exists(node, path)) continue;
        return {path, node.probe(probe, {path, read_host_name(node)}).require("Slurm's config")};
    }
    return {};
}

}  // namespace

std::optional<SlurmDaemons> find_slurm_daemons(const Node& node) {
    const auto answer = ask_slurm_conf(node, slurm_probe);
    const Json& found = answer.second;
    if (found.is_null()) return std::nullopt;
    return at_place(answer.first, [&] {
        SlurmDaemons daemons{answer.first, Address::parse(found["slurmd"].text())};
        for (const auto& text : found["controllers"].texts())
            daemons.controllers.push_back(Address::parse(text));
        if (found["munge"].is_text()) daemons.munge = Address::parse(found["munge"].text());
        return daemons;
    });
}

std::optional<SlurmResources> find_slurm_resources(const Node& node) {
    const auto [path, found] = ask_slurm_conf(node, node_line_probe);
    if (found.is_null()) return std::nullopt;
    return SlurmResources{path,
                          found["cpus"].count(),
                          found["threads"].count(),
                          found["memory_mb"].count(),
                          found["percent"].count(),
                          found["gres"].text(),
                          found["overrides"].flag()};
}

}  // namespace cluster_check
