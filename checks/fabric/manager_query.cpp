#include "checks/fabric/manager_query.h"

#include <endian.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>

#include <cstring>

#include "sys/library.h"

namespace cluster_check {
namespace {

/// Asks the manager's administration service what it can do. That is the service that jobs depend
/// on, and unlike SMInfo it needs no management key, and can be reached from a virtual function.
Reply ask_manager(const ProbeCall& call) {
    const auto number = [&](std::size_t i) {
        return static_cast<int>(to_unsigned(call.args.at(i)).value());
    };
    const sys::Library umad({"libibumad.so.3"});
    if (!umad) return {umad.error(), umad.absent() ? ELIBACC : ELIBBAD};
    if (LIBRARY_FUNCTION(umad, umad_init)() != 0) return {.error = ENOENT};

    errno = 0;
    const int port = LIBRARY_FUNCTION(umad, umad_open_port)(call.args[0].c_str(), number(1));
    // The library has one code for every way in which opening the device can fail.
    if (port < 0) return {.error = port == -EIO && errno != 0 ? errno : ENOENT};
    const int agent = LIBRARY_FUNCTION(umad, umad_register)(port, UMAD_CLASS_SUBN_ADM,
                                                            UMAD_SA_CLASS_VERSION, 0, nullptr);
    if (agent < 0) return {"cannot register for management datagrams", EIO};

    umad_packet packet{};
    packet.mad_hdr.base_version = UMAD_BASE_VERSION;
    packet.mad_hdr.mgmt_class = UMAD_CLASS_SUBN_ADM;
    packet.mad_hdr.class_version = UMAD_SA_CLASS_VERSION;
    packet.mad_hdr.method = UMAD_METHOD_GET;
    packet.mad_hdr.tid = htobe64(1);
    packet.mad_hdr.attr_id = htobe16(UMAD_ATTR_CLASS_PORT_INFO);

    alignas(ib_user_mad) char buffer[sizeof(ib_user_mad) + sizeof packet]{};
    void* const payload = LIBRARY_FUNCTION(umad, umad_get_mad)(buffer);
    std::memcpy(payload, &packet, sizeof packet);
    constexpr int general_services_queue = 1;
    LIBRARY_FUNCTION(umad, umad_set_addr)
    (buffer, number(2), general_services_queue, number(3), static_cast<int>(UMAD_QKEY));
    LIBRARY_FUNCTION(umad, umad_set_pkey)(buffer, number(4));

    constexpr int tries = 3;
    const auto patience_ms = static_cast<int>(to_milliseconds(manager_patience));
    int length = sizeof packet;
    if (LIBRARY_FUNCTION(umad, umad_send)(port, agent, buffer, length, patience_ms / tries,
                                          tries - 1) != 0) {
        return {"cannot send a management datagram: " + error_text(errno), EIO};
    }
    // After its last try the kernel hands the request back, marked as timed out.
    const int received =
        LIBRARY_FUNCTION(umad, umad_recv)(port, buffer, &length, patience_ms + 200);
    if (received < 0 && received != -ETIMEDOUT)
        return {"cannot receive: " + error_text(-received), EIO};
    if (received < 0 || LIBRARY_FUNCTION(umad, umad_status)(buffer) != 0) return {};
    std::memcpy(&packet, payload, sizeof packet);
    return {be16toh(packet.mad_hdr.status)};
}

}  // namespace

const Probe manager_query{"umad.manager", Probe::Runs::together, ask_manager};

}  // namespace cluster_check
