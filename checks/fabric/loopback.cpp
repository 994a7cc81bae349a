#include "checks/fabric/loopback.h"

#include <fmt/core.h>
#include <infiniband/verbs.h>

#include <cstring>
#include <numeric>

#include "sys/child.h"
#include "sys/library.h"

namespace cluster_check {
namespace {

struct Stopped {
    VerbsStep step;
    std::string what;
    int error = 0;
};

/// Nothing is released: the probe's process ends, and the kernel sees to it.
class Loopback {
public:
    explicit Loopback(std::uint8_t port) : port_{port} {
        if (!verbs_) throw Stopped{VerbsStep::library, verbs_.error()};
    }

    void open(const std::string& name) {
        ibv_device** device = LIBRARY_FUNCTION(verbs_, ibv_get_device_list)(nullptr);
        while (device != nullptr && *device != nullptr && name != (*device)->name) ++device;
        if (device == nullptr || *device == nullptr) {
            throw Stopped{VerbsStep::find, "libibverbs does not list " + name};
        }
        step_ = VerbsStep::open;
        context_ = made("ibv_open_device", LIBRARY_FUNCTION(verbs_, ibv_open_device)(*device));
    }

    void register_memory() {
        step_ = VerbsStep::allocate;
        domain_ = made("ibv_alloc_pd", LIBRARY_FUNCTION(verbs_, ibv_alloc_pd)(context_));
        const auto reg_mr = LIBRARY_FUNCTION(verbs_, ibv_reg_mr);
        region_ =
            made("ibv_reg_mr", reg_mr(domain_, memory_, sizeof memory_, IBV_ACCESS_LOCAL_WRITE));
        const auto create_cq = LIBRARY_FUNCTION(verbs_, ibv_create_cq);
        completions_ = made("ibv_create_cq", create_cq(context_, 2, nullptr, nullptr, 0));
    }

    [[nodiscard]] bool can_connect() const {
        return context_->device->transport_type == IBV_TRANSPORT_IB;
    }

    void connect() {
        ibv_qp_init_attr shape{.send_cq = completions_,
                               .recv_cq = completions_,
                               .cap = {1, 1, 1, 1, 0},
                               .qp_type = IBV_QPT_RC,
                               .sq_sig_all = 1};
        pair_ = made("ibv_create_qp", LIBRARY_FUNCTION(verbs_, ibv_create_qp)(domain_, &shape));

        step_ = VerbsStep::send;
        // The exported function takes an older name for the same structure.
        ibv_port_attr port{};
        const auto query_port =
            verbs_.get<int(ibv_context*, std::uint8_t, ibv_port_attr*)>("ibv_query_port");
        done("ibv_query_port", query_port(context_, port_, &port));

        ibv_qp_attr pair{};
        pair.port_num = port_;
        pair.path_mtu = port.active_mtu;
        pair.dest_qp_num = pair_->qp_num;
        pair.ah_attr = own_address(port);
        pair.max_rd_atomic = pair.max_dest_rd_atomic = 1;
        pair.min_rnr_timer = 12;
        pair.timeout = 14;  // 67 ms a try.
        pair.retry_cnt = pair.rnr_retry = 6;
        const auto move_to = [&](ibv_qp_state state, int fields) {
            pair.qp_state = state;
            done("ibv_modify_qp",
                 LIBRARY_FUNCTION(verbs_, ibv_modify_qp)(pair_, &pair, IBV_QP_STATE | fields));
        };
        move_to(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
        move_to(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
        move_to(IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                                 IBV_QP_MAX_QP_RD_ATOMIC);
    }

    void exchange(sys::Deadline deadline) {
        std::iota(memory_, memory_ + half, std::uint8_t{1});
        ibv_sge out{reinterpret_cast<std::uintptr_t>(memory_), half, region_->lkey};
        ibv_sge in{out.addr + half, half, region_->lkey};
        ibv_recv_wr receive{.sg_list = &in, .num_sge = 1};
        ibv_recv_wr* bad_receive = nullptr;
        done("ibv_post_recv", ibv_post_recv(pair_, &receive, &bad_receive));
        ibv_send_wr send{.sg_list = &out, .num_sge = 1, .opcode = IBV_WR_SEND};
        ibv_send_wr* bad_send = nullptr;
        done("ibv_post_send", ibv_post_send(pair_, &send, &bad_send));

        sys::Backoff backoff;
        for (int pending = 2; pending > 0;) {
            ibv_wc completion{};
            const int count = ibv_poll_cq(completions_, 1, &completion);
            if (count < 0) done("ibv_poll_cq", EIO);
            if (count == 0 && !backoff.sleep(deadline))
                throw Stopped{step_, "the message did not arrive"};
            if (completion.status != IBV_WC_SUCCESS) {
                throw Stopped{step_,
                              LIBRARY_FUNCTION(verbs_, ibv_wc_status_str)(completion.status)};
            }
            pending -= count;
        }
        if (std::memcmp(memory_, memory_ + half, half) != 0)
            throw Stopped{step_, "the message arrived damaged"};
    }

private:
    static constexpr std::uint32_t half = 2048;

    void done(std::string_view call, int error) const {
        if (error != 0) throw Stopped{step_, fmt::format("{}: {}", call, error_text(error)), error};
    }

    template <class T>
    T* made(std::string_view call, T* thing) const {
        if (thing == nullptr) done(call, errno != 0 ? errno : EIO);
        return thing;
    }

    [[nodiscard]] ibv_ah_attr own_address(const ibv_port_attr& port) const {
        ibv_ah_attr address{.dlid = port.lid, .port_num = port_};
        const bool ethernet = port.link_layer == IBV_LINK_LAYER_ETHERNET;
        if (!ethernet && (port.flags & IBV_QPF_GRH_REQUIRED) == 0) return address;

        // RoCE lists a link-local address first, which the interface need not have. Take the last
        // IPv4 one: where there are two for an address, the second is RoCE v2's.
        constexpr std::uint8_t ipv4_prefix[12] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
        address.is_global = 1;
        address.grh.hop_limit = 1;
        for (int index = 0; index < (ethernet ? std::min(port.gid_tbl_len, 256) : 1); ++index) {
            ibv_gid gid{};
            if (LIBRARY_FUNCTION(verbs_, ibv_query_gid)(context_, port_, index, &gid) != 0)
                continue;
            if (index > 0 && std::memcmp(gid.raw, ipv4_prefix, sizeof ipv4_prefix) != 0) continue;
            address.grh.dgid = gid;
            address.grh.sgid_index = static_cast<std::uint8_t>(index);
        }
        return address;
    }

    sys::Library verbs_{"libibverbs.so.1"};
    std::uint8_t port_;
    VerbsStep step_ = VerbsStep::find;
    ibv_context* context_ = nullptr;
    ibv_pd* domain_ = nullptr;
    ibv_mr* region_ = nullptr;
    ibv_cq* completions_ = nullptr;
    ibv_qp* pair_ = nullptr;
    std::uint8_t memory_[2 * half]{};
};

Reply send_to_self(const ProbeCall& call) {
    Stopped end{VerbsStep::registered};
    try {
        // The adapter may still write to its memory after a failure, so that is never freed.
        static std::optional<Loopback> loopback;
        loopback.emplace(static_cast<std::uint8_t>(to_unsigned(call.args.at(1)).value()));
        loopback->open(call.args[0]);
        loopback->register_memory();
        if (loopback->can_connect()) {
            loopback->connect();
            loopback->exchange(sys::well_before(call.deadline));
            end.step = VerbsStep::done;
        }
    } catch (const Stopped& stopped) {
        end = stopped;
    }
    return {Json::object(
        {{"step", static_cast<int>(end.step)}, {"what", end.what}, {"errno", end.error}})};
}

}  // namespace

const Probe verbs_loopback{"verbs.loopback", Probe::Runs::together, send_to_self};

}  // namespace cluster_check
