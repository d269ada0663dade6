#include "nodes/validate/queue_pair.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <cmath>

namespace kiln::nodes {

QueuePair::~QueuePair() { release(); }

void QueuePair::release() {
  if (pair_ != nullptr) ibv_destroy_qp(std::exchange(pair_, nullptr));
  if (queue_ != nullptr) ibv_destroy_cq(std::exchange(queue_, nullptr));
  if (region_ != nullptr) ibv_dereg_mr(std::exchange(region_, nullptr));
  if (domain_ != nullptr) ibv_dealloc_pd(std::exchange(domain_, nullptr));
}

Result<> QueuePair::prepare(ibv_context* context) {
  domain_ = ibv_alloc_pd(context);
  if (domain_ == nullptr) return fail_errno("cannot make a protection domain");
  region_ = ibv_reg_mr(domain_, buffer_.data(), buffer_.size(),
                       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
  if (region_ == nullptr)
    return pinning_failed(fmt::format("cannot register {}", format_size(std::ssize(buffer_))));
  queue_ = ibv_create_cq(context, 2 * kDepth, nullptr, nullptr, 0);
  return queue_ == nullptr ? pinning_failed("cannot make a completion queue") : Result<>();
}

ibv_qp_init_attr QueuePair::shape() const {
  return {.send_cq = queue_, .recv_cq = queue_, .cap = {kDepth, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
}

std::string QueuePair::target() const {
  return fmt::format("{} {}", reinterpret_cast<std::uintptr_t>(&buffer_[kMessageBytes]), region_->rkey);
}

void QueuePair::aim_at(const std::string& address, const std::string& key) {
  peer_address_ = parse_integer(address).value_or(0);
  peer_key_ = parse_integer(key).value_or(0);
}

tl::unexpected<Error> QueuePair::pinning_failed(const std::string& what) {
  const bool refused = errno == ENOMEM || errno == EPERM;
  auto error = fail_errno(what);
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  if (!refused || limit.rlim_cur >= 4 * buffer_.size()) return error;
  hindrance = Hindrance::memlock;
  return fail("{} with a memlock limit of {}", what, format_size(static_cast<Bytes>(limit.rlim_cur)));
}

Result<> QueuePair::post(ibv_wr_opcode opcode, std::size_t bytes) {
  ibv_sge own{reinterpret_cast<std::uintptr_t>(&buffer_[opcode == IBV_WR_RDMA_READ ? kMessageBytes : 0]),
              static_cast<std::uint32_t>(bytes), region_->lkey};
  ibv_send_wr request{.sg_list = &own, .num_sge = 1, .opcode = opcode, .send_flags = IBV_SEND_SIGNALED};
  request.wr.rdma = {peer_address_, peer_key_};
  ibv_send_wr* refused = nullptr;
  return ibv_post_send(pair_, &request, &refused) == 0 ? Result<>() : fail("cannot post the message");
}

Result<> QueuePair::await_completion() {
  for (const auto start = Clock::now(); seconds_since(start) < 20; sched_yield()) {
    ibv_wc completion{};
    const int count = ibv_poll_cq(queue_, 1, &completion);
    if (count < 0) return fail("cannot poll the completion queue");
    if (count > 0)
      return completion.status == IBV_WC_SUCCESS
                 ? Result<>()
                 : fail("the transfer failed: {}", ibv_wc_status_str(completion.status));
  }
  return fail("the transfer does not end");
}

Result<Speed> QueuePair::send(Seconds time) {
  for (std::size_t i = 0; i < kMessageBytes; ++i)
    buffer_[i] = static_cast<unsigned char>(i * 131 + i / 251 + 1);
  Speed speed{.latency = HUGE_VAL};
  auto start = Clock::now();
  for (int ping = 0; ping == 0 || (ping < 100 && Clock::now() - start < time / 4); ++ping) {
    const auto sent = Clock::now();
    KILN_TRY(post(IBV_WR_RDMA_READ, 8));
    KILN_TRY(await_completion());
    speed.latency = std::min(speed.latency, seconds_since(sent) / 2);
  }
  // The queue deepens with each message that ends, so that a slow link is not left with much to send.
  start = Clock::now();
  unsigned posted = 0;
  for (unsigned done = 0; done == 0 || done < posted; ++done) {
    for (; posted - done < std::min(kDepth, done / 4 + 1) && (posted == 0 || Clock::now() - start < time);
         ++posted)
      KILN_TRY(post(IBV_WR_RDMA_WRITE, kMessageBytes));
    KILN_TRY(await_completion());
    if (done + 1 == posted && Clock::now() - start < time) {
      KILN_TRY(post(IBV_WR_RDMA_WRITE, kMessageBytes));
      ++posted;
    }
  }
  // On iWARP a write ends when it has left. This read ends only when they have all arrived.
  KILN_TRY(post(IBV_WR_RDMA_READ, 8));
  KILN_TRY(await_completion());
  speed.bandwidth = static_cast<double>(posted * kMessageBytes) / seconds_since(start);
  const auto middle = buffer_.begin() + kMessageBytes;
  std::fill(middle, buffer_.end(), 0);
  KILN_TRY(post(IBV_WR_RDMA_READ, kMessageBytes));
  KILN_TRY(await_completion());
  if (!std::equal(buffer_.begin(), middle, middle)) return fail("the data arrived changed");
  return speed;
}

}  // namespace kiln::nodes
