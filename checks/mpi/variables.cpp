#include "checks/mpi/variables.h"

#include "node/rdma.h"

namespace cluster_check::mpi_env {
namespace {

Strings items_of(std::string_view list) {
    Strings items;
    for (const auto item : split(list, ',')) items.emplace_back(trim(item));
    return items;
}

bool has_item(const Strings& items, std::string_view choices) {
    return std::any_of(items.begin(), items.end(),
                       [&](const std::string& item) { return is_one_of(item, choices); });
}

/// An interface, or an RDMA device with or without its port.
bool is_device(const Node& node, std::string_view name) {
    const auto [device, port] = cut(name, ':');
    return exists(node, fmt::format("/sys/class/net/{}", device)) ||
           exists(node, fmt::format("{}/{}{}{}", rdma_folder, device, port.empty() ? "" : "/ports/",
                                    port));
}

/// For a list of devices to use. One list often serves nodes of several kinds, so it is enough
/// that one of them is here. Exclusions, subnets and patterns are not judged.
std::optional<Flaw> flaw_of_devices(const Variable& variable, bool rdma) {
    const Node& node = variable.context.node;
    if (variable.value == "all" || variable.value.find_first_of("^/*+") != std::string::npos) {
        return std::nullopt;
    }
    for (const auto& name : items_of(variable.value)) {
        if (is_device(node, name)) return std::nullopt;
    }
    Strings here = rdma ? find_names(node, rdma_folder) : Strings{};
    for (auto& name : find_names(node, "/sys/class/net")) here.push_back(std::move(name));
    return Flaw{not_here, "a device of this node: " + join_some(here, 8),
                "Name one of those, or let MPI choose."};
}

/// `device` is how the names of the RDMA devices start that can serve; empty for any.
bool has_rdma(const Node& node, std::string_view device = {}) {
    const Strings devices = find_names(node, rdma_folder);
    return std::any_of(devices.begin(), devices.end(),
                       [&](const std::string& name) { return name.starts_with(device); });
}

/// Unknown providers get the benefit of the doubt.
bool provider_can_work(const Node& node, std::string_view provider) {
    provider = cut(provider, ';').first;  // "verbs;ofi_rxm" is a layer on top of verbs.
    if (is_one_of(provider, "verbs efa")) return has_rdma(node);
    if (provider == "mlx") return has_rdma(node, "mlx") || has_rdma(node, "ib");
    if (is_one_of(provider, "psm2 opx")) return has_rdma(node, "hfi") || has_rdma(node, "op");
    return provider != "cxi" || exists(node, "/sys/class/cxi");
}

std::optional<Flaw> flaw_of_providers(const Variable& variable) {
    if (variable.value.starts_with('^')) return std::nullopt;
    for (const auto& provider : items_of(lowercase(variable.value))) {
        if (provider_can_work(variable.context.node, provider)) return std::nullopt;
    }
    // Intel MPI always goes through libfabric; for the others that depends on their build.
    return Flaw{not_here, "a provider whose adapter this node has, or tcp",
                "Let libfabric choose, or run on a node with that adapter.", "",
                variable.family == mpi::Family::intel};
}

std::optional<Flaw> flaw_of_fabrics(const Variable& variable, bool old) {
    const std::string value = lowercase(variable.value);
    const auto [first, second] = cut(value, ':');
    const auto between = second.empty() ? first : second;
    constexpr std::string_view old_fabrics = "shm dapl tcp tmi ofa ofi";
    if (!is_one_of(first, old_fabrics) || !is_one_of(between, old_fabrics) || second == "shm") {
        return Flaw{
            bad_value,
            old ? "FABRIC or shm:FABRIC, of dapl, tcp, tmi, ofa and ofi" : "shm:ofi, ofi or shm",
            "Let Intel MPI choose."};
    }
    if (value == "shm" && variable.context.job.nodes > 1U) {
        return Flaw{bad_value, "a network too, for a job on several nodes", "Let Intel MPI choose.",
                    "", true};
    }
    if (old && is_one_of(between, "dapl ofa tmi") && !has_rdma(variable.context.node)) {
        return Flaw{not_here, "tcp, since this node has no RDMA adapter", "Use TCP here.",
                    "export I_MPI_FABRICS=shm:tcp"};
    }
    if (old || is_one_of(value, "shm ofi shm:ofi")) return std::nullopt;
    return Flaw{removed, "shm:ofi, ofi or shm, since Intel MPI 2019",
                "The value is ignored. FI_PROVIDER now chooses the network.",
                between == "tcp" ? "export I_MPI_FABRICS=shm:ofi FI_PROVIDER=tcp"
                                 : "export I_MPI_FABRICS=shm:ofi"};
}

std::optional<Flaw> flaw_of_transports(const Variable& variable) {
    const Strings names = items_of(variable.value);
    if (variable.value.starts_with('^')) return std::nullopt;
    const auto without = [&](std::string_view name) {
        Strings rest = names;
        std::erase(rest, name);
        return rest;
    };
    const auto set_to = [&](const Strings& list) {
        return list.empty() ? "" : "export OMPI_MCA_btl=" + shell_quote(join(list, ","));
    };
    if (variable.major >= 5U && has_item(names, "openib")) {
        return Flaw{removed, "no openib, since Open MPI 5",
                    "UCX now drives InfiniBand; let Open MPI choose.", "", true};
    }
    if (variable.major >= 3U && variable.major < 5U && has_item(names, "sm")) {
        Strings list = without("sm");
        if (!has_item(list, "vader")) list.emplace_back("vader");
        return Flaw{removed, "vader instead of sm, in Open MPI 3 and 4",
                    "Use the shared-memory transport of this version.", set_to(list), true};
    }
    const auto pml = variable.context.variable("OMPI_MCA_pml");
    if (!has_item(names, "self") && pml != "ucx" && pml != "cm") {
        Strings list = names;
        list.emplace_back("self");
        return Flaw{bad_value, "self in the list, or a rank cannot send to itself", "Add it.",
                    set_to(list)};
    }
    if (has_item(names, "openib") && !has_item(names, "tcp") && !has_rdma(variable.context.node)) {
        return Flaw{not_here, "a transport that this node has; it has no RDMA adapter",
                    "Let Open MPI choose."};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Flaw> flaw_of_intel(const Variable& variable) {
    const std::string_view name = std::string_view{variable.name}.substr(sizeof "I_MPI_" - 1);
    const std::string value = lowercase(variable.value);
    const bool old = variable.major && variable.major < 2019U;
    if (name == "FABRICS") return flaw_of_fabrics(variable, old);
    if (name == "HYDRA_IFACE") return flaw_of_devices(variable, false);
    if (old) return std::nullopt;

    if (name == "OFI_PROVIDER") return flaw_of_providers(variable);
    if (is_one_of(name, "DEVICE FABRICS_LIST FALLBACK FALLBACK_DEVICE") ||
        (contains(name, "_") && is_one_of(cut(name, '_').first, "DAPL OFA TMI TCP"))) {
        return Flaw{removed, "not set, since Intel MPI 2019",
                    "It is ignored. FI_PROVIDER now chooses the network."};
    }
    const bool on = is_one_of(value, "1 on yes enable true");
    const bool switched = on || is_one_of(value, "0 off no disable false");
    if (name == "WAIT_MODE" && !to_unsigned(value)) {
        return Flaw{bad_value, "0 or 1; a word makes MPI_Init abort",
                    "Give a number. mpi.busy-wait finds the settings that really stop spinning.",
                    on ? "export I_MPI_WAIT_MODE=1" : "", variable.major >= 2021U};
    }
    if (name == "PIN" && !switched) {
        return Flaw{bad_value, "on or off", "Correct it, or take the default."};
    }
    if (name == "DEBUG" && !mpi::major_of(value.substr(value.find_first_of("+-") == 0 ? 1 : 0))) {
        return Flaw{bad_value, "a level, such as 5", "Correct it, or take the default."};
    }
    return std::nullopt;
}

std::optional<Flaw> flaw_of_open_mpi(const Variable& variable) {
    const std::string_view name = std::string_view{variable.name}.substr(sizeof "OMPI_MCA_" - 1);
    const std::string& value = variable.value;
    if (is_one_of(name, "btl pml mtl osc coll io oob plm") &&
        value.find('^', value.find_first_not_of('^')) != std::string::npos) {
        return Flaw{bad_value, "a list to use, or one ^ and then a list to leave out",
                    "A list cannot do both. Correct it, or let Open MPI choose.", "", true};
    }
    if (name == "btl") return flaw_of_transports(variable);
    if (name.ends_with("_if_include")) {
        const std::string other = variable.name.substr(0, variable.name.size() - 7) + "exclude";
        if (!variable.context.variable(other).value_or("").empty()) {
            return Flaw{bad_value, fmt::format("either this or {}", other),
                        "The two exclude each other.", "unset " + shell_quote(other)};
        }
        return flaw_of_devices(variable, contains(name, "openib"));
    }
    if (is_one_of(name, "mpi_yield_when_idle rmaps_base_oversubscribe") && !to_signed(value) &&
        !is_one_of(lowercase(value), "t true enabled yes y f false disabled no n")) {
        return Flaw{bad_value, "0 or 1", "Correct it, or take the default."};
    }
    return std::nullopt;
}

std::optional<Flaw> flaw_of_libfabric(const Variable& variable) {
    if (variable.name == "FI_PROVIDER") return flaw_of_providers(variable);
    if (is_one_of(variable.name, "FI_TCP_IFACE FI_SOCKETS_IFACE")) {
        return flaw_of_devices(variable, false);
    }
    return std::nullopt;
}

std::optional<Flaw> flaw_of_ucx(const Variable& variable) {
    if (variable.name == "UCX_NET_DEVICES") return flaw_of_devices(variable, true);
    if (variable.name != "UCX_TLS" || variable.value.starts_with('^')) return std::nullopt;
    if (contains(variable.value, "^")) {
        return Flaw{bad_value, "a list to use, or one ^ and then a list to leave out",
                    "A list cannot do both. Correct it, or let UCX choose."};
    }
    Strings kinds;  // "rc" for "rc_verbs".
    for (const auto& item : items_of(variable.value)) kinds.emplace_back(cut(item, '_').first);
    if (has_item(kinds, "rc ud dc ib srd") && !has_item(kinds, "tcp all") &&
        !has_rdma(variable.context.node)) {
        return Flaw{not_here, "a transport that this node has; it has no RDMA adapter",
                    "Let UCX choose, or run on a node with that adapter."};
    }
    return std::nullopt;
}

}  // namespace cluster_check::mpi_env
