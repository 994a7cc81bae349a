#include "checks/fabric/manager_query.h"

#include <endian.h>
#include <fmt/core.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>

#include <algorithm>
#include <cstring>

#include "node/files.h"
#include "node/rdma.h"
#include "sys/library.h"

namespace cluster_check {
namespace {

struct NotAsked {
    int error;
    std::string why;
};

struct Datagram {
    alignas(ib_user_mad) char bytes[sizeof(ib_user_mad) + sizeof(umad_packet)]{};
};

int milliseconds(Duration time) { return static_cast<int>(to_milliseconds(time)); }

/// The manager listens in the default partition, which need not be the first in the table.
int default_partition_index(const Node& node, const RdmaPort& port) {
    for (int index = 0;; ++index) {
        const auto key = peek_count(node, fmt::format("{}pkeys/{}", port.path, index));
        if (!key) return 0;
        if ((*key & 0x7fff) == 0x7fff) return index;
    }
}

/// Asks the manager's administration service what it can do. That is the service that jobs depend
/// on, and unlike SMInfo it needs no management key, and can be reached from a virtual function.
/// Returns the descriptor that the answer comes to.
int send_query(const sys::Library& umad, const Node& node, const RdmaPort& port, int lid) {
    if (!umad) throw NotAsked{umad.absent() ? ELIBACC : ELIBBAD, umad.error()};
    if (LIBRARY_FUNCTION(umad, umad_init)() != 0) throw NotAsked{ENOENT};
    const auto number = static_cast<int>(to_unsigned(port.number).value());
    const int descriptor = LIBRARY_FUNCTION(umad, umad_open_port)(port.device.c_str(), number);
    if (descriptor < 0) {
        // The library has one code for every way in which opening the device can fail.
        const int error = descriptor == -EIO ? errno : ENOENT;
        throw NotAsked{error, "cannot open the management device: " + error_text(error)};
    }
    const auto enrol = LIBRARY_FUNCTION(umad, umad_register);
    const int agent = enrol(descriptor, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, nullptr);
    if (agent < 0) throw NotAsked{EIO, "cannot register for management datagrams"};

    const umad_hdr header{
        .base_version = UMAD_BASE_VERSION,
        .mgmt_class = UMAD_CLASS_SUBN_ADM,
        .class_version = UMAD_SA_CLASS_VERSION,
        .method = UMAD_METHOD_GET,
        .tid = htobe64(1),
        .attr_id = htobe16(UMAD_ATTR_CLASS_PORT_INFO),
    };
    Datagram query;
    std::memcpy(LIBRARY_FUNCTION(umad, umad_get_mad)(&query), &header, sizeof header);
    constexpr int services_queue = 1;
    const auto level = static_cast<int>(peek_count(node, port.path + "sm_sl").value_or(0));
    const auto set_address = LIBRARY_FUNCTION(umad, umad_set_addr);
    set_address(&query, lid, services_queue, level, static_cast<int>(UMAD_QKEY));
    LIBRARY_FUNCTION(umad, umad_set_pkey)(&query, default_partition_index(node, port));

    constexpr int tries = 3;
    const int each = milliseconds(manager_patience) / tries;
    const auto send = LIBRARY_FUNCTION(umad, umad_send);
    if (send(descriptor, agent, &query, sizeof(umad_packet), each, tries - 1) == 0)
        return descriptor;
    throw NotAsked{EIO, "cannot send a management datagram: " + error_text(errno)};
}

std::optional<std::uint64_t> await_status(const sys::Library& umad, int descriptor,
                                          sys::Deadline deadline) {
    Datagram answer;
    int length = sizeof(umad_packet);
    const int wait = std::max(1, milliseconds(sys::time_left(deadline)));
    const int received = LIBRARY_FUNCTION(umad, umad_recv)(descriptor, &answer, &length, wait);
    if (received == -ETIMEDOUT) return std::nullopt;
    if (received < 0) throw NotAsked{EIO, "cannot receive: " + error_text(-received)};
    // After its last try the kernel hands the query back, marked as timed out.
    if (LIBRARY_FUNCTION(umad, umad_status)(&answer) != 0) return std::nullopt;
    umad_hdr header{};
    std::memcpy(&header, LIBRARY_FUNCTION(umad, umad_get_mad)(&answer), sizeof header);
    return be16toh(header.status);
}

template <class Step>
void attempt(ManagerAnswer& answer, Step&& step) {
    try {
        step();
    } catch (const NotAsked& failure) {
        answer.error = failure.error;
        answer.why = failure.why;
    } catch (const Unreadable& failure) {
        answer.error = EIO;
        answer.why = failure.what();
    }
}

/// The ports are found here too, because ibsim's stand-in for the kernel serves only the process
/// that first looks at them.
Reply query_managers(const ProbeCall& call) {
    const sys::Library umad({"libibumad.so.3"});
    std::vector<ManagerAnswer> answers;
    std::vector<int> descriptors;
    for (const RdmaPort& port : read_rdma_ports(call.node)) {
        if (!port.active() || !port.is_infiniband()) continue;
        ManagerAnswer& answer = answers.emplace_back(ManagerAnswer{port.device, port.number});
        int& descriptor = descriptors.emplace_back(-1);
        attempt(answer, [&] {
            answer.lid = read_count(call.node, port.path + "sm_lid");
            descriptor = send_query(umad, call.node, port, static_cast<int>(answer.lid));
        });
    }
    const sys::Deadline deadline = sys::now() + manager_patience;
    for (std::size_t i = 0; i < answers.size(); ++i) {
        if (descriptors[i] < 0) continue;
        attempt(answers[i],
                [&] { answers[i].status = await_status(umad, descriptors[i], deadline); });
    }
    return reply_of(answers);
}

constexpr Probe manager_probe{manager_probe_name, Probe::Runs::isolated, query_managers};

}  // namespace

Reply reply_of(std::span<const ManagerAnswer> answers) {
    Json rows = Json::array();
    for (const auto& [device, port, lid, status, error, why] : answers) {
        rows.push(Json::array({device, port, lid, status ? Json{*status} : Json{}, error, why}));
    }
    return {rows};
}

std::vector<ManagerAnswer> ask_managers(const Node& node) {
    const Json rows = node.probe(manager_probe).require("asking the subnet manager");
    std::vector<ManagerAnswer> answers;
    for (const Json& json : rows.items()) {
        const auto& row = json.items();
        answers.push_back({row.at(0).text(), row.at(1).text(), row.at(2).count(),
                           row.at(3).is_null() ? std::nullopt : std::optional{row[3].count()},
                           static_cast<int>(row.at(4).integer()), row.at(5).text()});
    }
    return answers;
}

}  // namespace cluster_check
