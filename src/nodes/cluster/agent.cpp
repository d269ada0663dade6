#include <iostream>

#include "base/json.hpp"
#include "nodes/cluster/agents.hpp"
#include "nodes/validate/channel.hpp"

namespace kiln::nodes {
namespace {

Result<Json> carry_out(const Json& request, std::unique_ptr<Channel>& channel) {
  const std::string step = request.value("step", "");
  if (step == "offer") {
    channel.reset();
    channel = request.contains("adapter") ? rdma_channel(request["adapter"], request.at("port"))
                                          : tcp_channel(request.value("interface", ""));
    return Json{{"offer", KILN_TRY(channel->offer())}};
  }
  if (!channel) return fail("no channel is open");
  if (step == "send") {
    const Speed speed = KILN_TRY(channel->send(Seconds(request.at("seconds").get<double>())));
    return Json{{"bandwidth", speed.bandwidth}, {"latency", speed.latency}};
  }
  KILN_TRY(step == "join" ? channel->join(request.at("offer"), request.at("leads")) : channel->receive());
  return Json{{"device", channel->device}};
}

}  // namespace

void serve_as_agent(const probes::Host& host) {
  // A line of its own, after whatever a login script has left unfinished.
  const auto say = [](const Json& answer) {
    std::cout << "\n" << json_text({{"kiln", answer}}) << std::endl;
  };
  say(probes::probe_host(host, {}).value_or(probes::Facts{}).ibverbs);
  std::unique_ptr<Channel> channel;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const Result<Json> answer = carry_out(Json::parse(line), channel);
      say(answer ? *answer
                 : Json{{"error", answer.error().message},
                        {"hindered", channel && channel->hindrance != Channel::Hindrance::none}});
    } catch (const Json::exception& error) {
      say({{"error", error.what()}});
    }
  }
}

}  // namespace kiln::nodes
