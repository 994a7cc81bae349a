#include <map>

#include "checks/check.h"
#include "checks/fabric/adapters.h"

namespace cluster_check::fabric_ports {
namespace {

constexpr Param<Match> which{
    "port", "", "Only this port (mlx5_0:1), device or pattern. It must be there and active.",
    ParamInfo::target};
constexpr Param<Match> layer{"link_layer", "", "Only ports of this kind: InfiniBand or Ethernet."};
constexpr Param<Count> min_active{"min_active", "",
                                  "How many of the ports must be active; 0 where none is cabled."};
constexpr Param<Rate> min_rate{"min_rate", "", "The rate that each active port must reach."};
constexpr Param<Rate> min_best_rate{"min_best_rate", "",
                                    "The rate that the fastest of them must reach."};
constexpr ParamInfo params[] = {which, layer, min_active, min_rate, min_best_rate};

constexpr Code port_down{"port-down", "the port has no link"};
constexpr Code no_manager{"no-subnet-manager", "the port is waiting for a subnet manager"};
constexpr Code slow{"rate-low", "the link is slower than it should be"};
constexpr Code none_active{"no-active-port", "no RDMA port is active"};
constexpr Code too_few{"too-few-active", "too few RDMA ports are active"};
constexpr Code missing{"port-missing", "an expected RDMA port is not there"};
constexpr Code no_device{"no-rdma-device", "an adapter has no RDMA device"};
constexpr Code codes[] = {port_down, no_manager, slow, none_active, too_few, missing, no_device};

constexpr Tolerance tolerances[] = {{"active_ports", Compare::capacity}};

using Ports = std::vector<RdmaPort>;

bool is_omni_path(const RdmaPort& port) { return port.device.starts_with("hfi"); }

Remedy look_at_link(const RdmaPort& port, std::string text) {
    const std::string command =
        is_omni_path(port)     ? "opainfo"
        : port.is_infiniband() ? fmt::format("ibstat {} {}", shell_quote(port.device), port.number)
                               : "rdma link show " + shell_quote(port.device + "/" + port.number);
    return {Who::admin, std::move(text), command};
}

Remedy mend_link(const Node& node, const RdmaPort& port) {
    const bool disabled = describe_state(node, port).ends_with("Disabled");
    return look_at_link(
        port, disabled ? "Enable the port or bring its interface up, and check that a cable is in."
                       : "Check the cable and the switch port.");
}

Remedy load_driver() {
    return {Who::admin,
            "Load the adapter's RDMA driver (mlx5_ib, mlx4_ib, hfi1 or efa). If it is loaded, its "
            "log says why it gave up, often old firmware.",
            "sudo dmesg | grep -iE 'mlx|hfi|efa|qib|infiniband'"};
}

/// Returns whether the port is a spare, which was never in use.
bool judge_inactive(const Context& context, const RdmaPort& port, bool required, Verdict& verdict) {
    const Node& node = context.node;
    Problem problem{
        .code = port_down,
        .subject = port.name(),
        .observed = describe_state(node, port),
        .expected = "ACTIVE" + context.settings.cite(which),
        .source = port.path + "state",
        .remedies = mend_link(node, port),
    };
    if (!required && is_virtual_function(node, port)) {
        // It waits for a guest. A fault of the link shows on the adapter's own port.
        return true;
    }
    if (port.state != RdmaPort::State::down && port.is_infiniband()) {
        problem.code = no_manager;
        problem.remedies = {
            Who::admin,
            "The cable is fine. Start the fabric's subnet manager, or find out why it "
            "does not configure this port.",
            is_omni_path(port)
                ? "systemctl status opafm"
                : fmt::format("sudo sminfo -C {} -P {}", shell_quote(port.device), port.number)};
        verdict.fail(problem);
    } else if (const auto lid = peek_lid(node, port)) {
        problem.observed += fmt::format("; it had LID {}", *lid);
        verdict.fail(problem);
    } else if (required) {
        verdict.fail(problem);
    } else if (const auto drops =
                   peek_count(node, port.path + "counters/link_downed").value_or(0)) {
        // It had a link since boot, but nothing shows that it was put to use.
        problem.observed += fmt::format("; it lost its link {}", plural(drops, "time"));
        verdict.warn(problem);
    } else {
        verdict.note(
            fmt::format("{} is {} and has never been in use", port.name(), problem.observed));
        return true;
    }
    return false;
}

/// An active port. Reading its rate asks the firmware, so that is done once.
struct Link {
    const RdmaPort* port;
    std::optional<double> rate;
    const Link* faster = nullptr;  ///< The fastest on the same kind of card, if not as slow.
};

/// sysfs does not say what a port could do, but a sibling can show it.
void find_faster_siblings(const Node& node, std::vector<Link>& links) {
    const auto differ = [](const Link& a, const Link& b) { return a.rate != b.rate; };
    if (std::adjacent_find(links.begin(), links.end(), differ) == links.end()) return;
    std::map<std::string, std::vector<Link*>> by_model;
    for (Link& link : links) {
        if (link.port->is_infiniband()) by_model[model_of(node, *link.port)].push_back(&link);
    }
    for (const auto& [model, siblings] : by_model) {
        const Link* const fastest = *std::max_element(
            siblings.begin(), siblings.end(), [](auto* a, auto* b) { return a->rate < b->rate; });
        for (Link* link : siblings) {
            if (link->rate < fastest->rate) link->faster = fastest;
        }
    }
}

void judge_rate(const Context& context, const Link& link, bool fastest, Verdict& verdict) {
    const RdmaPort& port = *link.port;
    const auto rate = link.rate;
    const bool as_best =
        fastest && context.settings.find(min_best_rate) > context.settings.find(min_rate);
    const auto& bound = as_best ? min_best_rate : min_rate;
    const auto wanted = context.settings.find(bound);
    if (!rate && wanted)
        return verdict.unknown(port.name(), "no rate can be read in " + port.path + "rate");
    if (!rate) return verdict.note(port.name() + " gives no rate");
    verdict.fact(port.name() + ".rate_gbps", *rate);

    const auto report = [&](Status status, std::string expected) {
        verdict.report(status, {
                                   .code = slow,
                                   .subject = port.name(),
                                   .observed = format_rate(*rate),
                                   .expected = std::move(expected),
                                   .source = port.path + "rate",
                                   .remedies = look_at_link(
                                       port,
                                       "Reseat or replace the cable, and check that it and the "
                                       "switch port are made for the full rate."),
                               });
    };
    if (wanted) {
        if (*rate < *wanted)
            report(Status::fail, format_rate(*wanted) + context.settings.cite(bound));
        return;
    }
    if (link.faster == nullptr) return;
    report(Status::warn, fmt::format("{}, like {}", format_rate(link.faster->rate.value_or(0)),
                                     link.faster->port->name()));
}

/// Built-in Ethernet cannot stand in for the fabric's adapters, unless the config counts it.
Ports counted_ports(const Context& context, const Ports& ports) {
    Ports counted = ports;
    if (!context.settings.empty()) return counted;
    std::erase_if(counted, [&](auto& port) { return is_incidental(context.node, port); });
    return counted.empty() ? ports : counted;
}

void judge_count(const Context& context, const Ports& ports, Verdict& verdict) {
    const Node& node = context.node;
    const auto wanted = context.settings.find(min_active);
    Strings idle;
    std::size_t unknown = 0;
    std::size_t active = 0;
    for (const RdmaPort& port : ports) {
        if (port.state == RdmaPort::State::unknown) ++unknown;
        if (port.active()) ++active;
        if (!port.active())
            idle.push_back(fmt::format("{} is {}", port.name(), describe_state(node, port)));
    }
    // A port that cannot be read may be active, and one that has failed has said it all.
    if (active + unknown >= wanted.value_or(1)) return;
    if (!wanted && verdict.result().status() == Status::fail) return;
    const auto first_idle =
        std::find_if(ports.begin(), ports.end(), [](auto& port) { return !port.active(); });
    const bool unneeded = context.settings.empty() &&
                          std::all_of(ports.begin(), ports.end(),
                                      [&](auto& port) { return is_incidental(node, port); });
    verdict.report(
        unneeded ? Status::warn : Status::fail,
        {
            .code = active == 0 ? none_active : too_few,
            .observed = fmt::format("{} of {} active{}{}", active, plural(ports.size(), "port"),
                                    idle.empty() ? "" : ": ", join(idle, "; ")),
            .expected = fmt::format("at least {} active{}", wanted.value_or(1),
                                    context.settings.cite(min_active)),
            .source = rdma_folder,
            .remedies = first_idle == ports.end() ? load_driver() : mend_link(node, *first_idle),
        });
}

void judge_adapters(const Node& node, Verdict& verdict) {
    for (const PciFunction& adapter : adapters_without_device(node)) {
        if (has_device_elsewhere(node, adapter)) {
            verdict.note(adapter.address + " has its RDMA device in another network namespace");
            continue;
        }
        const auto driver = peek_link_name(node, adapter.path + "driver");
        verdict.report(
            serves_as_ethernet(node, adapter) ? Status::warn : Status::fail,
            {
                .code = no_device,
                .subject = adapter.address,
                .observed = fmt::format("an adapter on the PCI bus, with {} but no RDMA port",
                                        driver ? "the driver " + *driver : "no driver"),
                .expected = fmt::format("a device in {}", rdma_folder),
                .source = adapter.path,
                .remedies = load_driver(),
            });
    }
}

Ports chosen_ports(const Context& context) {
    const auto name = context.settings.find(which);
    const auto kind = context.settings.find(layer);
    Ports ports = read_rdma_ports(context.node);
    std::erase_if(ports, [&](const RdmaPort& port) {
        return (name &&
                (name->finds(port.name()) || name->finds(port.device)) == name->negated()) ||
               (kind && (kind->finds(port.link_layer) || kind->finds(lowercase(port.link_layer))) ==
                            kind->negated());
    });
    return ports;
}

void judge_absence(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    if (settings.empty() || settings.find(min_active) == 0) throw Skip{"no RDMA adapter"};
    Strings others;
    for (const RdmaPort& port : read_rdma_ports(context.node)) others.push_back(port.name());
    const auto cited = std::find_if(std::begin(params), std::end(params),
                                    [&](auto& p) { return settings.given(p); });
    const std::string name = settings.given(which) ? settings[which].text() : "";
    verdict.fail({
        .code = missing,
        .subject = name,
        .observed = others.empty() ? "no RDMA port at all" : "only " + join_some(others, 8),
        .expected =
            fmt::format("{} active{}",
                        name.empty() ? plural(settings.find(min_active).value_or(1), "port") : name,
                        settings.cite(*cited)),
        .source = rdma_folder,
        .remedies = load_driver(),
    });
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Settings& settings = context.settings;
    const Ports ports = chosen_ports(context);
    if (!settings.given(which) && settings.find(min_active) != 0) {
        verdict.about("the PCI bus", [&] { judge_adapters(node, verdict); });
    }
    std::vector<Link> active;
    for (const RdmaPort& port : ports) {
        if (port.active()) active.push_back({&port, peek_rate(node, port)});
    }
    verdict.fact("active_ports", active.size());
    if (ports.empty()) return judge_absence(context, verdict);

    std::size_t spare = 0;
    for (const RdmaPort& port : ports) {
        if (port.state == RdmaPort::State::unknown) {
            verdict.unknown(port.name(), port.trouble);
            continue;
        }
        verdict.fact(port.name() + ".state", cut(describe_state(node, port), ',').first);
        verdict.fact(port.name() + ".link_layer", port.link_layer);
        const bool required = settings.given(which) && !settings.given(min_active);
        if (!port.active() && judge_inactive(context, port, required, verdict)) ++spare;
    }
    find_faster_siblings(node, active);
    const auto fastest = std::max_element(active.begin(), active.end(),
                                          [](auto& a, auto& b) { return a.rate < b.rate; });
    for (const Link& link : active) judge_rate(context, link, &link == &*fastest, verdict);
    judge_count(context, counted_ports(context, ports), verdict);

    std::string summary =
        fmt::format("{} of {} active", active.size(), plural(ports.size(), "port"));
    if (const auto rate =
            active.size() == 1 && ports.size() == 1 + spare ? active[0].rate : std::nullopt) {
        summary = fmt::format("{} active, {}", active[0].port->name(), format_rate(*rate));
    }
    verdict.summary(spare == 0 ? summary : fmt::format("{}, {} spare", summary, spare));
}

std::vector<Pin> baseline(const Context& context) {
    std::vector<Pin> pins;
    for (const RdmaPort& port : read_rdma_ports(context.node)) {
        if (!port.active() || is_virtual_function(context.node, port)) continue;
        Json entry = Json::object({{"port", literal_pattern(port.name())}});
        if (const auto rate = peek_rate(context.node, port))
            entry.add("min_rate", format_rate(*rate));
        pins.push_back({fmt::format("Link layer: {}.", port.link_layer), entry});
    }
    if (pins.empty()) return pins;
    pins.push_back({"All RDMA ports together.", Json::object({{"min_active", pins.size()}})});
    return pins;
}

constexpr Manual manual{
    .symptoms = R"(
MPI jobs hang at start, abort with a port error, or quietly fall back to TCP. Collectives reach half
their usual bandwidth whenever one particular node is in the job.)",
    .cause = R"(
A loose or failing cable, a switch port that is off, a link that trained below its rate, no subnet
manager, or an adapter whose driver did not load.)",
    .reads = R"(
state, phys_state, rate, lid and link_layer of each port under /sys/class/infiniband, and the classes
of the PCI functions. InfiniBand, Omni-Path, RoCE, iWARP and EFA ports are each judged alone.

A port that is down but still has its LID was in use, and fails. One that never had a LID is a spare,
and passes. Ethernet ports have no LID, and a reboot clears it, so name the ports that matter or set
min_active. sysfs gives no port's top rate: without min_rate, only a faster port on the same kind of
card shows a slow one. EFA ports always say ACTIVE. Built-in Ethernet cards cannot stand in for an adapter's ports, and if they
        are all that there is, no active port only warns. Idle virtual functions are spares.)",
    .cures = R"(
DOWN and Polling: nothing answers on the cable; reseat or replace it, and check the switch port.
INIT: the cable is fine; start opensm, or opafm for Omni-Path. To see the whole fabric:

    sudo iblinkinfo

On a node whose adapter is not cabled on purpose, set min_active = 0.)",
};

}  // namespace

extern constexpr Check check{
    .id = "fabric.ports",
    .summary = "RDMA ports are active, at their full rate",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
    .baseline = baseline,
    .tolerances = tolerances,
};

}  // namespace cluster_check::fabric_ports
