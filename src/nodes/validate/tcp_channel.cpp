#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "nodes/validate/channel.hpp"

namespace kiln::nodes {
namespace {

std::string dotted(in_addr address) {
  std::array<char, INET_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET, &address, text.data(), text.size());
}

void limit_waits(const Fd& socket, int seconds) {
  const timeval limit{seconds, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
}

Result<> put_bytes(const Fd& socket, std::string_view data) {
  errno = ETIMEDOUT;
  return ::send(socket.get(), data.data(), data.size(), MSG_NOSIGNAL) == std::ssize(data)
             ? Result<>()
             : fail_errno("cannot send");
}

Result<> get_bytes(const Fd& socket, std::string& data) {
  const ssize_t count = recv(socket.get(), data.data(), data.size(), MSG_WAITALL);
  return count == std::ssize(data) ? Result<>()
                                   : fail("{}", count == 0 ? "the other end has gone" : "no data arrives");
}

class TcpChannel : public Channel {
 public:
  explicit TcpChannel(std::string interface) : interface_(std::move(interface)) {}

  // "TOKEN PORT ADDRESS=NETWORK..."
  Result<std::string> offer() override {
    listener_ = Fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in own{.sin_family = AF_INET};
    socklen_t length = sizeof own;
    auto* generic = reinterpret_cast<sockaddr*>(&own);
    if (bind(listener_.get(), generic, length) != 0 || listen(listener_.get(), 4) != 0 ||
        getsockname(listener_.get(), generic, &length) != 0)
      return fail_errno("cannot listen");
    std::string addresses;
    for (const auto& one : own_) {
      if (interface_.empty() || one.interface == interface_)
        addresses += " " + one.address + "=" + one.network;
    }
    hindrance = addresses.empty() ? Hindrance::set_up : Hindrance::none;
    if (addresses.empty()) return fail("no interface {} is up with an IPv4 address", interface_);
    return fmt::format("{} {}{}", token_, ntohs(own.sin_port), addresses);
  }

  Result<> join(const std::string& offer, bool leads) override {
    KILN_TRY(leads ? call(split(offer)) : answer());
    listener_ = Fd();
    limit_waits(socket_, 10);
    const int on = 1;
    setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    // Or a slow link would take long to empty the queue.
    setsockopt(socket_.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kBlock, sizeof kBlock);
    sockaddr_in own{};
    socklen_t length = sizeof own;
    getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&own), &length);
    for (const auto& one : own_) {
      if (one.address == dotted(own.sin_addr)) device = one.interface;
    }
    return {};
  }

  Result<Speed> send(Seconds time) override {
    Speed speed{.latency = HUGE_VAL};
    auto start = Clock::now();
    for (int ping = 0; ping == 0 || (ping < 100 && Clock::now() - start < time / 4); ++ping) {
      const auto sent = Clock::now();
      KILN_TRY(ask('p'));
      speed.latency = std::min(speed.latency, seconds_since(sent) / 2);
    }
    double bytes = 0;
    const std::string block = "d" + pattern();
    for (start = Clock::now(); Clock::now() - start < time; bytes += kBlock)
      KILN_TRY(put_bytes(socket_, block));
    if (KILN_TRY(ask('e')) != 'e') return fail("the data arrived changed");
    speed.bandwidth = bytes / seconds_since(start);
    return speed;
  }

  Result<> receive() override {
    const std::string wanted = pattern();
    std::string block = wanted;
    bool intact = true;
    for (std::string kind = "p"; kind != "e";) {
      KILN_TRY(get_bytes(socket_, kind));
      KILN_TRY(kind == "d" ? get_bytes(socket_, block) : put_bytes(socket_, intact ? kind : "!"));
      intact = intact && block == wanted;
    }
    return {};
  }

 private:
  static constexpr int kBlock = 128 * 1024;

  static std::string pattern() {
    std::string block(kBlock, 0);
    for (std::size_t i = 0; i < block.size(); ++i) block[i] = static_cast<char>(i * 131 + i / 251);
    return block;
  }

  Result<char> ask(char kind) const {
    std::string text(1, kind);
    KILN_TRY(put_bytes(socket_, text));
    KILN_TRY(get_bytes(socket_, text));
    return text[0];
  }

  Result<> call(const Strings& offer) {
    // First those on a network of this node's; last those that this node has too, such as a container
    // bridge's.
    std::multimap<int, std::string> addresses;
    for (std::size_t i = 2; i < offer.size(); ++i) {
      const Strings parts = split(offer[i], "=");
      int rank = 1;
      for (const auto& one : own_) {
        if (one.network == parts.at(1) && rank != 2) rank = one.address == parts[0] ? 2 : 0;
      }
      addresses.emplace(rank, parts[0]);
    }
    Result<> first_fault;
    for (const auto& entry : addresses) {
      sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(parse_integer(offer[1]).value_or(0))};
      inet_pton(AF_INET, entry.second.c_str(), &peer.sin_addr);
      socket_ = Fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
      limit_waits(socket_, 3);
      const bool connected = connect(socket_.get(), reinterpret_cast<sockaddr*>(&peer), sizeof peer) == 0;
      if (errno == EINPROGRESS) errno = ETIMEDOUT;
      if (first_fault && !connected) first_fault = fail_errno("cannot connect to " + entry.second);
      if (std::string echo = offer[0];
          connected && put_bytes(socket_, offer[0]) && get_bytes(socket_, echo) && echo == offer[0])
        return {};
    }
    return first_fault ? fail("the other end does not answer") : first_fault;
  }

  Result<> answer() {
    const auto start = Clock::now();
    for (pollfd waiting{listener_.get(), POLLIN, 0}; seconds_since(start) < 10;) {
      if (poll(&waiting, 1, 1000) <= 0) continue;
      socket_ = Fd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      limit_waits(socket_, 3);
      if (std::string token = token_; get_bytes(socket_, token) && token == token_)
        return put_bytes(socket_, token);
    }
    return fail("the other end does not connect");
  }

  std::string interface_;
  std::vector<InterfaceAddress> own_ = own_addresses();
  std::string token_ = random_id();
  Fd listener_;
  Fd socket_;
};

}  // namespace

std::vector<InterfaceAddress> own_addresses() {
  std::vector<InterfaceAddress> found;
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return found;
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET || (one->ifa_flags & IFF_UP) == 0)
      continue;
    const in_addr address = reinterpret_cast<sockaddr_in*>(one->ifa_addr)->sin_addr;
    const in_addr mask = reinterpret_cast<sockaddr_in*>(one->ifa_netmask)->sin_addr;
    found.push_back({one->ifa_name, dotted(address), dotted({address.s_addr & mask.s_addr})});
  }
  freeifaddrs(all);
  return found;
}

std::unique_ptr<Channel> tcp_channel(const std::string& interface) {
  return std::make_unique<TcpChannel>(interface);
}

}  // namespace kiln::nodes
