#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// Fans, supplies and alarms from hwmon, and NVMe controllers. It may hang: call it in a child process.
Board read_board(const Host& host);

Bmc ask_bmc(const Host& host);
// What `ipmitool sdr elist` prints.
std::vector<Sensor> parse_sensor_records(const std::string& text);

}  // namespace kiln::probes
