// iWARP, where a connection is made only through rdma_cm and an IP address.

#include <arpa/inet.h>
#include <poll.h>
#include <rdma/rdma_cma.h>

#include "nodes/validate/queue_pair.hpp"

namespace kiln::nodes {
namespace {

class IwarpChannel : public QueuePair {
 public:
  IwarpChannel(std::string adapter, int port) : adapter_(std::move(adapter)) {
    device = fmt::format("{}:{}", adapter_, port);
  }
  ~IwarpChannel() override {
    release();
    for (rdma_cm_id* id : {connection_, listener_}) {
      if (id != nullptr) rdma_destroy_id(id);
    }
    if (events_ != nullptr) rdma_destroy_event_channel(events_);
  }

  // "ADDRESS KEY IP PORT"
  Result<std::string> offer() override {
    hindrance = Hindrance::set_up;
    if (!library_.error().empty()) return fail("iWARP needs librdmacm: {}", library_.error());
    events_ = rdma_create_event_channel();
    if (events_ == nullptr) return fail_errno("iWARP needs the kernel module rdma_ucm");
    for (const auto& own : own_addresses()) {
      if (own.interface == "lo" || !bind_to(own.address)) continue;
      hindrance = Hindrance::none;
      if (rdma_listen(listener_, 1) != 0) return fail_errno("cannot listen");
      KILN_TRY(prepare(listener_->verbs));
      return fmt::format("{} {} {}", target(), own.address, ntohs(listener_->route.addr.src_sin.sin_port));
    }
    return fail("its network interface has no IPv4 address, which iWARP needs");
  }

  Result<> join(const std::string& offer, bool leads) override {
    const Strings words = split(offer);
    if (words.size() != 4) return fail("the other end is of another kind");
    aim_at(words[0], words[1]);
    if (leads) KILN_TRY(resolve(words[2], words[3]));
    if (!leads) connection_ = KILN_TRY(await(RDMA_CM_EVENT_CONNECT_REQUEST));
    ibv_qp_init_attr wanted = shape();
    if (rdma_create_qp(connection_, domain_, &wanted) != 0) return pinning_failed("cannot make a queue pair");
    pair_ = connection_->qp;
    rdma_conn_param terms{.responder_resources = 1, .initiator_depth = 1};
    if ((leads ? rdma_connect : rdma_accept)(connection_, &terms) != 0) return fail_errno("cannot connect");
    KILN_TRY(await(RDMA_CM_EVENT_ESTABLISHED));
    return {};
  }

 private:
  static constexpr int kWaitMilliseconds = 10000;

  // Whether the address is this adapter's.
  bool bind_to(const std::string& address) {
    if (listener_ != nullptr) rdma_destroy_id(std::exchange(listener_, nullptr));
    inet_pton(AF_INET, address.c_str(), &own_.sin_addr);
    return rdma_create_id(events_, &listener_, nullptr, RDMA_PS_TCP) == 0 &&
           rdma_bind_addr(listener_, reinterpret_cast<sockaddr*>(&own_)) == 0 &&
           listener_->verbs != nullptr && api_.ibv_get_device_name(listener_->verbs->device) == adapter_;
  }

  Result<> resolve(const std::string& address, const std::string& port) {
    sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(parse_integer(port).value_or(0))};
    inet_pton(AF_INET, address.c_str(), &peer.sin_addr);
    if (rdma_create_id(events_, &connection_, nullptr, RDMA_PS_TCP) != 0 ||
        rdma_resolve_addr(connection_, reinterpret_cast<sockaddr*>(&own_), reinterpret_cast<sockaddr*>(&peer),
                          kWaitMilliseconds / 2) != 0)
      return fail_errno("cannot resolve " + address);
    KILN_TRY(await(RDMA_CM_EVENT_ADDR_RESOLVED));
    if (rdma_resolve_route(connection_, kWaitMilliseconds / 2) != 0)
      return fail_errno("no route to " + address);
    KILN_TRY(await(RDMA_CM_EVENT_ROUTE_RESOLVED));
    return {};
  }

  Result<rdma_cm_id*> await(rdma_cm_event_type wanted) {
    pollfd waiting{events_->fd, POLLIN, 0};
    rdma_cm_event* event = nullptr;
    if (poll(&waiting, 1, kWaitMilliseconds) <= 0 || rdma_get_cm_event(events_, &event) != 0)
      return fail("the other end does not answer");
    const rdma_cm_event seen = *event;
    rdma_ack_cm_event(event);
    if (seen.event != wanted) return fail("cannot connect: {}", rdma_event_str(seen.event));
    return seen.id;
  }

  SharedLibrary library_{"librdmacm.so.1"};
  KILN_LOAD(library_, rdma_create_event_channel);
  KILN_LOAD(library_, rdma_destroy_event_channel);
  KILN_LOAD(library_, rdma_create_id);
  KILN_LOAD(library_, rdma_destroy_id);
  KILN_LOAD(library_, rdma_bind_addr);
  KILN_LOAD(library_, rdma_listen);
  KILN_LOAD(library_, rdma_resolve_addr);
  KILN_LOAD(library_, rdma_resolve_route);
  KILN_LOAD(library_, rdma_create_qp);
  KILN_LOAD(library_, rdma_connect);
  KILN_LOAD(library_, rdma_accept);
  KILN_LOAD(library_, rdma_get_cm_event);
  KILN_LOAD(library_, rdma_ack_cm_event);
  KILN_LOAD(library_, rdma_event_str);
  std::string adapter_;
  sockaddr_in own_{.sin_family = AF_INET};
  rdma_event_channel* events_ = nullptr;
  rdma_cm_id* listener_ = nullptr;
  rdma_cm_id* connection_ = nullptr;
};

}  // namespace

std::unique_ptr<Channel> iwarp_channel(const std::string& adapter, int port) {
  return std::make_unique<IwarpChannel>(adapter, port);
}

}  // namespace kiln::nodes
