#include "node/rdma.h"

#include <fmt/core.h>

#include "node/files.h"

namespace cluster_check {
namespace {

/// The files say "4: ACTIVE". Kernels differ in the names, so only the number counts.
std::optional<std::uint64_t> state_number(std::string_view text) {
    return to_unsigned(cut(text, ':').first);
}

void read_port_state(const Node& node, RdmaPort& port) {
    const std::string path = port.path + "state";
    const Answer answer = node.read(path);
    const auto number = state_number(trim(answer.text)).value_or(0);
    constexpr std::uint64_t active_defer = 5;
    if (number >= 1 && number <= active_defer) {
        port.state = static_cast<RdmaPort::State>(number == active_defer ? 4 : number);
    } else if (answer.error != 0) {
        port.trouble = fmt::format("cannot read {}: {}", path, error_text(answer.error));
    } else {
        port.trouble = malformed(path, trim(answer.text), "a port's state").what();
    }
}

std::vector<RdmaPort> gather_rdma_ports(const Node& node) {
    std::vector<RdmaPort> ports;
    for (const auto& device : find_names(node, rdma_folder)) {
        const std::string folder = fmt::format("{}/{}/ports/", rdma_folder, device);
        const Listing numbers = node.list(folder);
        if (numbers.error != 0 && !is_absent(numbers.error)) {
            ports.push_back({device, "", folder, RdmaPort::State::unknown,
                             fmt::format("cannot read {}: {}", folder, error_text(numbers.error))});
        }
        for (const auto& number : numbers.names) {
            if (!to_unsigned(number)) continue;
            RdmaPort& port = ports.emplace_back(RdmaPort{device, number, folder + number + "/"});
            read_port_state(node, port);
            // Kernels from before RoCE have no such file.
            port.link_layer = peek_text(node, port.path + "link_layer").value_or("InfiniBand");
        }
    }
    return ports;
}

}  // namespace

std::string RdmaPort::name() const { return number.empty() ? device : device + ":" + number; }

std::string RdmaPort::device_path() const { return fmt::format("{}/{}/", rdma_folder, device); }

const std::vector<RdmaPort>& read_rdma_ports(const Node& node) {
    return node.once(gather_rdma_ports);
}

std::optional<double> peek_rate(const Node& node, const RdmaPort& port) {
    const std::string text = peek_text(node, port.path + "rate").value_or("");
    return to_double(cut(text, ' ').first);
}

std::optional<std::uint64_t> peek_lid(const Node& node, const RdmaPort& port) {
    // A port that never had one shows 0 or 0xffff.
    const auto lid = peek_count(node, port.path + "lid");
    return lid && *lid != 0 && *lid != 0xffff ? lid : std::nullopt;
}

std::string describe_state(const Node& node, const RdmaPort& port) {
    constexpr std::string_view logical[] = {"UNKNOWN", "DOWN", "INIT", "ARMED", "ACTIVE"};
    // 9 and 11 are Omni-Path's, which the kernel prints as "<unknown>".
    constexpr std::string_view physical[] = {
        "",        "Sleep", "Polling", "Disabled", "Training", "LinkUp", "LinkErrorRecovery",
        "PhyTest", "",      "Offline", "",         "Test"};
    std::string text{logical[static_cast<int>(port.state)]};
    const std::string given = peek_text(node, port.path + "phys_state").value_or("");
    const auto number = state_number(given).value_or(0);
    const bool known = number < std::size(physical) && !physical[number].empty();
    if (!given.empty()) text += fmt::format(", {}", known ? physical[number] : given);
    return text;
}

}  // namespace cluster_check
