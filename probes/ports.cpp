#include "probes/ports.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <set>

namespace kiln::probes {
namespace {

bool ask_for_listeners(int family, std::set<int>& ports) {
  constexpr unsigned kListening = 10;
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 request;
  } question{{.nlmsg_len = sizeof question,
              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
              .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
             {.sdiag_family = static_cast<std::uint8_t>(family),
              .sdiag_protocol = IPPROTO_TCP,
              .idiag_states = 1U << kListening}};
  if (send(kernel.get(), &question, sizeof question, 0) < 0) return false;
  alignas(nlmsghdr) std::array<char, 32768> block;
  for (ssize_t left = 0; (left = recv(kernel.get(), block.data(), block.size(), 0)) > 0;) {
    for (auto* answer = reinterpret_cast<nlmsghdr*>(block.data()); NLMSG_OK(answer, left);
         answer = NLMSG_NEXT(answer, left)) {
      if (answer->nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return answer->nlmsg_type == NLMSG_DONE && *static_cast<int*>(NLMSG_DATA(answer)) == 0;
      ports.insert(ntohs(static_cast<inet_diag_msg*>(NLMSG_DATA(answer))->id.idiag_sport));
    }
  }
  return false;
}

}  // namespace

std::optional<std::vector<int>> read_listening_ports(const Host& host) {
  std::set<int> ports;
  // To write /proc/net/tcp the kernel walks its whole table of connections, which grows with the node's
  // memory.
  if (host.live() && ask_for_listeners(AF_INET, ports) && ask_for_listeners(AF_INET6, ports))
    return std::vector(ports.begin(), ports.end());
  const std::string table =
      read_value(host.at("/proc/net/tcp")) + "\n" + read_value(host.at("/proc/net/tcp6"));
  if (table == "\n") return std::nullopt;
  for (const auto& line : split_lines(table)) {
    const Strings fields = split(line, " :");
    if (fields.size() > 5 && fields[5] == "0A")
      ports.insert(static_cast<int>(std::strtol(fields[2].c_str(), nullptr, 16)));
  }
  return std::vector(ports.begin(), ports.end());
}

}  // namespace kiln::probes
