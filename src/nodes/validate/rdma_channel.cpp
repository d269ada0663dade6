// InfiniBand and RoCE, where each end is told the other's address and queue pair.

#include <cstring>

#include "nodes/validate/queue_pair.hpp"

namespace kiln::nodes {
namespace {

class RdmaChannel : public QueuePair {
 public:
  RdmaChannel(std::string adapter, int port) : adapter_(std::move(adapter)), port_number_(port) {
    device = fmt::format("{}:{}", adapter_, port);
  }
  ~RdmaChannel() override {
    release();
    if (context_ != nullptr) api_.ibv_close_device(context_);
  }

  // "ADDRESS KEY PAIR LID MTU GID GID"
  Result<std::string> offer() override {
    KILN_TRY(open_port());
    KILN_TRY(prepare(context_));
    ibv_qp_init_attr wanted = shape();
    pair_ = ibv_create_qp(domain_, &wanted);
    if (pair_ == nullptr) return pinning_failed("cannot make a queue pair");
    return fmt::format("{} {} {} {} {} {}", target(), pair_->qp_num, port_.lid,
                       static_cast<int>(port_.active_mtu),
                       static_cast<std::int64_t>(gid_.global.subnet_prefix),
                       static_cast<std::int64_t>(gid_.global.interface_id));
  }

  Result<> join(const std::string& offer, bool /*leads*/) override {
    const Strings words = split(offer);
    if (words.size() != 7) return fail("the other end is of another kind");
    const auto number = [&](int index) { return parse_integer(words[index]).value_or(0); };
    aim_at(words[0], words[1]);
    ibv_qp_attr state{
        .path_mtu = std::min(port_.active_mtu, static_cast<ibv_mtu>(number(4))),
        .dest_qp_num = static_cast<std::uint32_t>(number(2)),
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
        .ah_attr = {.grh = {.sgid_index = gid_index_, .hop_limit = 64},
                    .dlid = static_cast<std::uint16_t>(number(3)),
                    .is_global = static_cast<std::uint8_t>(port_.link_layer == IBV_LINK_LAYER_ETHERNET),
                    .port_num = port_number_},
        .max_rd_atomic = 1,
        .max_dest_rd_atomic = 1,
        .min_rnr_timer = 12,
        .port_num = port_number_,
        .timeout = 17,
        .retry_cnt = 7,
        .rnr_retry = 6};
    state.ah_attr.grh.dgid.global = {static_cast<std::uint64_t>(number(5)),
                                     static_cast<std::uint64_t>(number(6))};
    const std::map<ibv_qp_state, int> masks{
        {IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS},
        {IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER},
        {IBV_QPS_RTS,
         IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC}};
    for (const auto& [next, mask] : masks) {
      state.qp_state = next;
      if (const int error = ibv_modify_qp(pair_, &state, IBV_QP_STATE | mask))
        return fail("cannot connect the queue pair: {}", std::strerror(error));
    }
    return {};
  }

 private:
  Result<> open_port() {
    if (!api_.library.error().empty()) return fail("{}", api_.library.error());
    ibv_device** list = api_.ibv_get_device_list(nullptr);
    for (ibv_device** one = list; one != nullptr && *one != nullptr; ++one) {
      if (api_.ibv_get_device_name(*one) == adapter_) context_ = api_.ibv_open_device(*one);
    }
    if (context_ == nullptr) return fail_errno("cannot open " + adapter_);
    api_.ibv_free_device_list(list);
    if (api_.query_port(context_, port_number_, port_) != 0) return fail_errno("cannot query the port");
    return port_.link_layer == IBV_LINK_LAYER_ETHERNET ? choose_gid() : Result<>();
  }

  // RoCE has no LIDs. The table has holes; the best entry is RoCE v2 with an IPv4 address.
  Result<> choose_gid() {
    int best = -1;
    for (int index = 0; index < std::min(port_.gid_tbl_len, 256); ++index) {
      ibv_gid gid{};
      if (ibv_query_gid(context_, port_number_, index, &gid) != 0 || gid.global.interface_id == 0) continue;
      const std::string type = read_value(
          fmt::format("/sys/class/infiniband/{}/ports/{}/gid_attrs/types/{}", adapter_, port_number_, index));
      const bool link_local = gid.raw[0] == 0xfe;
      // RoCE v1 does without an IP address, and v2 does not.
      const int merit = (gid.global.subnet_prefix == 0 ? 4
                         : link_local                  ? 0
                                                       : 2) +
                        (contains(type, "v2") != link_local ? 1 : 0);
      if (merit <= best) continue;
      best = merit;
      gid_ = gid;
      gid_index_ = index;
    }
    if (best > 0) return {};
    hindrance = Hindrance::set_up;
    return fail("its network interface has no IP address, which RoCE needs");
  }

  std::string adapter_;
  std::uint8_t port_number_;
  ibv_context* context_ = nullptr;
  ibv_port_attr port_{};
  ibv_gid gid_{};
  std::uint8_t gid_index_ = 0;
};

}  // namespace

std::unique_ptr<Channel> rdma_channel(const std::string& adapter, int port) {
  if (read_value("/sys/class/infiniband/" + adapter + "/node_type").starts_with("4"))
    return iwarp_channel(adapter, port);
  return std::make_unique<RdmaChannel>(adapter, port);
}

}  // namespace kiln::nodes
