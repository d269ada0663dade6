#pragma once

#include "build/step/session.hpp"
#include "governor/memory/governor.hpp"
#include "probes/probe.hpp"

namespace kiln::build {

// All that a command needs besides its settings and the files: the node, a way to run commands, and the user.
// kiln gives it the real ones, and a unit test gives it stand-ins.
class World : public Observer {
 public:
  virtual Result<probes::Facts> probe(const probes::Host& host, const probes::SoftwareQuery& query) = 0;
  // From then on, an interrupt winds the work up in order.
  virtual Result<std::shared_ptr<governor::Supervisor>> start_governor(
      const governor::GovernorOptions& options) = 0;

  // A line for the user that is no part of the result. It may come from any thread.
  virtual void tell(const std::string& line) = 0;
  virtual bool agrees_to(const std::string& question) = 0;

  void warn(const std::string& text) { tell("kiln: warning: " + text); }
  // Each is "PATH: why".
  void warn_of_unreadable(const Strings& faults) {
    for (const auto& fault : faults) warn("left out, because it cannot be read: " + printable(fault, 4000));
  }
};

}  // namespace kiln::build
