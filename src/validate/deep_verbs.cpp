// Moves data between two queue pairs on one port. The process is short-lived, so the kernel releases
// everything.

#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

#include "probes/verbs_api.hpp"
#include "validate/deep.hpp"

namespace kiln {
namespace {

constexpr std::size_t kMessageBytes = 1 << 20;

class Loopback {
 public:
  Loopback(std::string device, int port) : device_(std::move(device)), port_number_(port) {}

  // Set when pinning memory failed while there is a limit on it.
  bool memlock_is_to_blame = false;

  Result<> run() {
    if (!api_.library.error().empty()) return fail("{}", api_.library.error());
    KILN_TRY(open_port());
    for (std::size_t i = 0; i < kMessageBytes; ++i)
      buffer_[i] = static_cast<unsigned char>(i * 131 + i / 251 + 1);
    ibv_pd* domain = ibv_alloc_pd(context_);
    if (domain == nullptr) return fail_errno("cannot make a protection domain");
    ibv_mr* region = ibv_reg_mr(domain, buffer_.data(), buffer_.size(), IBV_ACCESS_LOCAL_WRITE);
    if (region == nullptr)
      return pinning_failed(fmt::format("cannot register {}", format_size(std::ssize(buffer_))));
    ibv_cq* queue = ibv_create_cq(context_, 4, nullptr, nullptr, 0);
    if (queue == nullptr) return pinning_failed("cannot make a completion queue");
    ibv_qp_init_attr shape{.send_cq = queue, .recv_cq = queue, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    ibv_qp* sender = ibv_create_qp(domain, &shape);
    ibv_qp* receiver = sender == nullptr ? nullptr : ibv_create_qp(domain, &shape);
    if (receiver == nullptr) return pinning_failed("cannot make a queue pair");
    KILN_TRY(connect_pair(sender, receiver));
    KILN_TRY(connect_pair(receiver, sender));
    KILN_TRY(transfer(sender, receiver, queue, region));
    if (std::memcmp(buffer_.data(), buffer_.data() + kMessageBytes, kMessageBytes) != 0)
      return fail("the data arrived changed");
    return {};
  }

 private:
  Result<> open_port() {
    ibv_device** list = api_.ibv_get_device_list(nullptr);
    for (; list != nullptr && *list != nullptr; ++list) {
      if (api_.ibv_get_device_name(*list) == device_) context_ = api_.ibv_open_device(*list);
    }
    if (context_ == nullptr) return fail_errno("cannot open " + device_);
    if (api_.query_port(context_, port_number_, port_) != 0) return fail_errno("cannot query the port");
    path_ = {.dlid = port_.lid, .port_num = static_cast<std::uint8_t>(port_number_)};
    return port_.link_layer == IBV_LINK_LAYER_ETHERNET ? choose_gid() : Result<>();
  }

  // RoCE has no LIDs. The table has holes; the best entry is RoCE v2 with an IPv4 address.
  Result<> choose_gid() {
    int best = -1;
    for (int index = 0; index < std::min(port_.gid_tbl_len, 256); ++index) {
      ibv_gid gid{};
      if (ibv_query_gid(context_, port_number_, index, &gid) != 0 || gid.global.interface_id == 0) continue;
      const std::string type = read_value(
          fmt::format("/sys/class/infiniband/{}/ports/{}/gid_attrs/types/{}", device_, port_number_, index));
      const int merit = (gid.global.subnet_prefix == 0 ? 2 : 0) + (contains(type, "v2") ? 1 : 0);
      if (merit <= best) continue;
      best = merit;
      path_.is_global = 1;
      path_.grh = {.dgid = gid, .sgid_index = static_cast<std::uint8_t>(index), .hop_limit = 1};
    }
    if (best < 0) return fail("the port has no GID; its network interface needs an address");
    return {};
  }

  tl::unexpected<Error> pinning_failed(const std::string& what) {
    const bool refused = errno == ENOMEM || errno == EPERM;
    auto error = fail_errno(what);
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    memlock_is_to_blame = refused && limit.rlim_cur < 4 * buffer_.size();
    if (!memlock_is_to_blame) return error;
    return fail("{} with a memlock limit of {}", what, format_size(static_cast<Bytes>(limit.rlim_cur)));
  }

  Result<> connect_pair(ibv_qp* own, const ibv_qp* peer) const {
    ibv_qp_attr state{.path_mtu = port_.active_mtu,
                      .dest_qp_num = peer->qp_num,
                      .ah_attr = path_,
                      .max_rd_atomic = 1,
                      .max_dest_rd_atomic = 1,
                      .min_rnr_timer = 12,
                      .port_num = path_.port_num,
                      .timeout = 17,
                      .retry_cnt = 7,
                      .rnr_retry = 6};
    const std::map<ibv_qp_state, int> masks{
        {IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS},
        {IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER},
        {IBV_QPS_RTS,
         IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC}};
    for (const auto& [next, mask] : masks) {
      state.qp_state = next;
      if (const int error = ibv_modify_qp(own, &state, IBV_QP_STATE | mask))
        return fail("cannot connect the queue pair: {}", std::strerror(error));
    }
    return {};
  }

  Result<> transfer(ibv_qp* sender, ibv_qp* receiver, ibv_cq* queue, const ibv_mr* region) {
    ibv_sge from{reinterpret_cast<std::uintptr_t>(buffer_.data()), kMessageBytes, region->lkey};
    ibv_sge into{from.addr + kMessageBytes, kMessageBytes, region->lkey};
    ibv_recv_wr receive{.sg_list = &into, .num_sge = 1};
    ibv_send_wr send{.sg_list = &from, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
    ibv_recv_wr* bad_receive = nullptr;
    ibv_send_wr* bad_send = nullptr;
    if (ibv_post_recv(receiver, &receive, &bad_receive) != 0 || ibv_post_send(sender, &send, &bad_send) != 0)
      return fail("cannot post the message");
    for (int completed = 0; completed < 2; usleep(100)) {  // the parent's deadline ends a wait in vain
      ibv_wc completion{};
      const int count = ibv_poll_cq(queue, 1, &completion);
      if (count < 0) return fail("cannot poll the completion queue");
      if (count > 0 && completion.status != IBV_WC_SUCCESS)
        return fail("the transfer failed: {}", ibv_wc_status_str(completion.status));
      completed += count;
    }
    return {};
  }

  VerbsApi api_;
  KILN_LOAD(api_.library, ibv_alloc_pd);
  KILN_LOAD(api_.library, ibv_reg_mr);
  KILN_LOAD(api_.library, ibv_create_cq);
  KILN_LOAD(api_.library, ibv_create_qp);
  KILN_LOAD(api_.library, ibv_modify_qp);
  KILN_LOAD(api_.library, ibv_query_gid);
  KILN_LOAD(api_.library, ibv_wc_status_str);
  std::string device_;
  int port_number_;
  ibv_context* context_ = nullptr;
  ibv_port_attr port_{};
  ibv_ah_attr path_{};
  std::vector<unsigned char> buffer_ = std::vector<unsigned char>(2 * kMessageBytes);
};

}  // namespace

Finding test_verbs_port(const std::string& device, int port) {
  Loopback loopback(device, port);
  const Result<> done = loopback.run();
  if (loopback.memlock_is_to_blame) {
    return verdict("memlock", false, "a limit that allows memory to be registered", done.error().message,
                   "ulimit -l unlimited; for good, set memlock in /etc/security/limits.conf and LimitMEMLOCK "
                   "for slurmd");
  }
  return verdict("", done.has_value(), "1 MiB to arrive intact", done ? "it did" : done.error().message,
                 "check the adapter with ibv_devinfo and ibv_rc_pingpong, and look in dmesg");
}

}  // namespace kiln
