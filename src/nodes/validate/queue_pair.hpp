#pragma once

#include "nodes/validate/channel.hpp"
#include "probes/verbs_api.hpp"

namespace kiln::nodes {

// What the RDMA channels share: a reliable connection, over which one end writes and reads the other's
// memory.
class QueuePair : public Channel {
 public:
  QueuePair() = default;
  QueuePair(const QueuePair&) = delete;
  ~QueuePair() override;

  Result<Speed> send(Seconds time) override;
  Result<> receive() override { return {}; }  // the adapter does it

 protected:
  // Registers the buffer and makes the completion queue.
  Result<> prepare(ibv_context* context);
  ibv_qp_init_attr shape() const;
  // Frees all but the context.
  void release();
  // "ADDRESS KEY" of the buffer.
  std::string target() const;
  void aim_at(const std::string& address, const std::string& key);
  tl::unexpected<Error> pinning_failed(const std::string& what);

  probes::VerbsApi api_;
  KILN_LOAD(api_.library, ibv_create_qp);
  KILN_LOAD(api_.library, ibv_modify_qp);
  KILN_LOAD(api_.library, ibv_query_gid);
  ibv_pd* domain_ = nullptr;
  ibv_qp* pair_ = nullptr;

 private:
  static constexpr std::size_t kMessageBytes = 1 << 20;
  static constexpr unsigned kDepth = 16;
  Result<> post(ibv_wr_opcode opcode, std::size_t bytes);
  Result<> await_completion();

  KILN_LOAD(api_.library, ibv_alloc_pd);
  KILN_LOAD(api_.library, ibv_dealloc_pd);
  KILN_LOAD(api_.library, ibv_reg_mr);
  KILN_LOAD(api_.library, ibv_dereg_mr);
  KILN_LOAD(api_.library, ibv_create_cq);
  KILN_LOAD(api_.library, ibv_destroy_cq);
  KILN_LOAD(api_.library, ibv_destroy_qp);
  KILN_LOAD(api_.library, ibv_wc_status_str);
  ibv_mr* region_ = nullptr;
  ibv_cq* queue_ = nullptr;
  std::uint64_t peer_address_ = 0;
  std::uint32_t peer_key_ = 0;
  // What it sends, and then where data arrives.
  std::vector<unsigned char> buffer_ = std::vector<unsigned char>(2 * kMessageBytes);
};

std::unique_ptr<Channel> iwarp_channel(const std::string& adapter, int port);

}  // namespace kiln::nodes
