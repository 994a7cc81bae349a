#include "checks/check.h"
#include "checks/net/interfaces.h"

namespace cluster_check::net_links {
namespace {

struct IpoibMode {
    static constexpr std::string_view name = "connected or datagram";
    static std::string_view parse(std::string_view text) {
        static constexpr std::string_view modes[] = {"connected", "datagram"};
        return modes[choose("mode", text, modes)];
    }
};

constexpr Param<Many<Match>> interface {
    "interface", "", "An interface that must be there.", ParamInfo::target
};
constexpr Param<Flag> must_be_up{"up", "true", "If false, it need only exist."};
constexpr Param<Count> min_up{"min_up", "", "How many that match must be up, if not all of them."};
constexpr Param<Rate> min_speed{"min_speed", "", "Its least speed."};
constexpr Param<Count> mtu{"mtu", "", "Its MTU, exactly."};
constexpr Param<IpoibMode> mode{"mode", "", "Its mode, for IP over InfiniBand."};
constexpr ParamInfo params[] = {interface, must_be_up, min_up, min_speed, mtu, mode};

constexpr Code missing{"missing", "the interface is not there"};
constexpr Code down{"link-down", "the interface is down"};
constexpr Code too_few{"too-few", "too few interfaces are up"};
constexpr Code slow{"slow", "the link is slower than expected"};
constexpr Code wrong_mtu{"wrong-mtu", "the MTU is not the expected one"};
constexpr Code wrong_mode{"wrong-mode", "IP over InfiniBand is in the wrong mode"};
constexpr Code half_duplex{"half-duplex", "the link runs at half duplex"};
constexpr Code bond_degraded{"bond-degraded", "a member of the bond is down"};
constexpr Code codes[] = {missing,   down,       too_few,     slow,
                          wrong_mtu, wrong_mode, half_duplex, bond_degraded};

Remedy inspect_cable(const std::string& name) {
    return {Who::admin, "Check the cable and the switch port.",
            "sudo ethtool " + shell_quote(name)};
}

Remedy revive(const Interface& link) {
    if (!link.switched_off) return inspect_cable(link.name);
    return {Who::admin, "Bring it up.",
            fmt::format("sudo ip link set dev {} up", shell_quote(link.name))};
}

void judge_bond(const Node& node, const std::string& name, Verdict& verdict) {
    for (const auto& member : bond_members(node, name)) {
        const Interface link = read_interface(node, member);
        if (link.up) continue;
        verdict.warn({
            .code = bond_degraded,
            .subject = name,
            .observed = link.describe(),
            .expected = "every member up",
            .source = interface_file(member, "operstate"),
            .remedies = revive(link),
        });
    }
}

void judge_speed(const Interface& link, const Settings& settings, Verdict& verdict) {
    if (link.gbps) verdict.fact(link.name + ".speed_gbps", *link.gbps);
    if (link.half_duplex) {
        verdict.warn({
            .code = half_duplex,
            .subject = link.name,
            .observed = "half duplex at " + format_rate(*link.gbps),
            .expected = "full duplex",
            .source = interface_file(link.name, "duplex"),
            .remedies = inspect_cable(link.name),
        });
    }
    const auto least = settings.find(min_speed);
    if (!least) return;
    if (!link.gbps) return verdict.unknown(link.name, "its driver reports no speed");
    if (*link.gbps >= *least) return;
    verdict.fail({
        .code = slow,
        .subject = link.name,
        .observed = format_rate(*link.gbps),
        .expected = fmt::format("at least {}{}", format_rate(*least), settings.cite(min_speed)),
        .source = interface_file(link.name, "speed"),
        .remedies = inspect_cable(link.name),
    });
}

void judge_settings(const Context& context, const Interface& link, Verdict& verdict) {
    const Settings& settings = context.settings;
    verdict.fact(link.name + ".mtu", link.mtu);
    if (const auto wanted = settings.find(mtu); wanted && link.mtu != *wanted) {
        verdict.fail({
            .code = wrong_mtu,
            .subject = link.name,
            .observed = fmt::format("MTU {}", link.mtu),
            .expected = fmt::format("{}{}", *wanted, settings.cite(mtu)),
            .source = interface_file(link.name, "mtu"),
            .remedies = {Who::admin, "Set it, here and in the node's network configuration.",
                         fmt::format("sudo ip link set dev {} mtu {}", shell_quote(link.name),
                                     *wanted)},
        });
    }
    if (!settings.given(mode)) return;
    const std::string file = interface_file(link.name, "mode");
    const std::string found = read_text(context.node, file);
    if (found == settings[mode]) return;
    verdict.fail({
        .code = wrong_mode,
        .subject = link.name,
        .observed = found,
        .expected = fmt::format("{}{}", settings[mode], settings.cite(mode)),
        .source = file,
        .remedies = {Who::admin, "Set it while the interface is down.",
                     fmt::format("echo {} | sudo tee {}", settings[mode], shell_quote(file))},
    });
}

void judge_expected(const Context& context, const Pattern& pattern, const Strings& all,
                    Strings& seen, Verdict& verdict) {
    const Settings& settings = context.settings;
    std::uint64_t matching = 0;
    std::uint64_t down_count = 0;
    for (const auto& name : all) {
        if (!pattern.matches(name)) continue;
        ++matching;
        verdict.about(name, [&] {
            const Interface link = read_interface(context.node, name);
            seen.push_back(link.describe());
            if (link.up) {
                judge_speed(link, settings, verdict);
                judge_bond(context.node, name, verdict);
            } else if (settings.given(min_up)) {
                ++down_count;
                return;
            } else if (settings[must_be_up]) {
                verdict.fail({
                    .code = down,
                    .subject = name,
                    .observed = link.state,
                    .expected = "up" + settings.cite(interface),
                    .source = interface_file(name, "operstate"),
                    .remedies = revive(link),
                });
            }
            judge_settings(context, link, verdict);
        });
    }
    if (matching == 0) {
        verdict.fail({
            .code = missing,
            .subject = pattern.text(),
            .observed = "only " + join_some(all, 8),
            .expected = pattern.text() + settings.cite(interface),
            .source = "/sys/class/net",
            .remedies = {Who::admin,
                         "See whether the adapter is on the bus, has its driver, or was renamed.",
                         "lspci -k | grep -iA3 -E 'ethernet|infiniband|network'"},
        });
    } else if (matching - down_count < settings.find(min_up).value_or(0)) {
        verdict.fail({
            .code = too_few,
            .subject = pattern.text(),
            .observed = fmt::format("{} of {} up", matching - down_count, matching),
            .expected = fmt::format("at least {}{}", settings[min_up], settings.cite(min_up)),
            .source = "/sys/class/net",
            .remedies = {Who::admin, "Check the cables of those that are down.", "ip -brief link"},
        });
    }
}

/// The link to a management controller comes and goes, and may call itself half duplex.
bool is_on_usb(const Node& node, const std::string& name) {
    return peek_link_name(node, interface_file(name, "device/subsystem")) == "usb";
}

/// With nothing expected, a port that is down is a spare one, unless a bond counts on it.
void survey(const Context& context, const Strings& all, Strings& seen, Verdict& verdict) {
    for (const auto& name : all) {
        verdict.about(name, [&] {
            if (!is_physical(context.node, name)) return judge_bond(context.node, name, verdict);
            if (is_on_usb(context.node, name)) return;
            const Interface link = read_interface(context.node, name);
            if (!link.up) return;
            seen.push_back(link.describe());
            judge_speed(link, context.settings, verdict);
            judge_settings(context, link, verdict);
        });
    }
}

void run(const Context& context, Verdict& verdict) {
    const Strings all = interface_names(context.node);
    const auto expected = context.settings.all(interface);
    if (all.empty()) {
        if (expected.empty() || context.node.captured()) {
            throw Skip{"no interfaces in /sys/class/net"};
        }
        throw Unreadable{"/sys/class/net lists no interface, not even loopback"};
    }
    Strings seen;
    if (expected.empty()) survey(context, all, seen, verdict);
    for (const Pattern& pattern : expected) judge_expected(context, pattern, all, seen, verdict);
    if (seen.empty() && verdict.result().findings.empty()) {
        throw Skip{"no physical interface is up"};
    }
    verdict.summary(join_some(seen, 4));
}

void validate(const Settings& settings) {
    settings.require_for({must_be_up, min_up, min_speed, mtu, mode}, interface);
    if (!settings[must_be_up] && settings.given(min_up)) {
        throw BadInput{"'min_up' contradicts 'up = false'"};
    }
}

std::vector<Pin> baseline(const Context& context) {
    std::vector<Pin> pins;
    for (const auto& name : interface_names(context.node)) {
        if (!is_physical(context.node, name)) continue;
        // Wireless links change speed.
        if (exists(context.node, interface_file(name, "wireless")) || is_on_usb(context.node, name))
            continue;
        // A virtual function goes to a container or a guest, and comes back.
        if (context.node.readlink(interface_file(name, "device/physfn")).error == 0) continue;
        const Interface link = read_interface(context.node, name);
        if (!link.up) continue;
        Json parameters = Json::object({{"interface", literal_pattern(name)}});
        if (link.gbps) parameters.set(min_speed.name, fmt::format("{}Gb/s", *link.gbps));
        parameters.set(mtu.name, link.mtu);
        pins.push_back({link.describe(), std::move(parameters)});
    }
    return pins;
}

constexpr Manual manual{
    .symptoms = R"(
Jobs on this node cannot reach storage or other nodes, or do so at a tenth of the speed. Small
messages get through and large ones hang.)",
    .cause = R"(
A cable or switch port has failed, a link has come up at a lower speed, a new kernel lacks the driver
or names the interface differently, or the MTU differs from that of the rest of the network.)",
    .reads = R"(
operstate, carrier, speed, duplex and mtu under /sys/class/net, and an IPoIB interface's mode.

Each name or pattern in 'interface' must match an interface, and every one that it matches must be
up, unless 'min_up' allows spare ones. With no config, the physical interfaces that are up are
listed, and only half duplex or a bond that has lost a member draws a warning.)",
    .cures = R"(
See what the two ends agreed on, then reseat or replace the cable:

    sudo ethtool eth0

An IPoIB interface has no carrier until its port is active: see fabric.ports. 'cluster-check
baseline' writes entries for the interfaces of a good node.)",
};

}  // namespace

extern constexpr Check check{
    .id = "net.links",
    .summary = "Network interfaces are up, at the right speed and MTU",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .baseline = baseline,
};

}  // namespace cluster_check::net_links
