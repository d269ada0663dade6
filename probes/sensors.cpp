#include "probes/sensors.hpp"

#include "base/pattern.hpp"
#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

// `stem` is like fan1 or in0.
Sensor read_hwmon_sensor(const fs::path& chip, const std::string& owner, const std::string& stem,
                         const Strings& files) {
  const auto number = [&](const char* kind) {
    return has(files, stem + kind) ? parse_number(read_value(chip / (stem + kind))) : std::nullopt;
  };
  const bool in_supply = std::any_of(files.begin(), files.end(), [](const std::string& file) {
    return file.starts_with("power") && file != "power";
  });
  const std::string label = has(files, stem + "_label") ? read_value(chip / (stem + "_label")) : "";
  Sensor sensor{.name = owner + " " + (label.empty() ? stem : label),
                .kind = stem.starts_with("fan")    ? SensorKind::fan
                        : stem.starts_with("temp") ? SensorKind::temperature
                        : in_supply                ? SensorKind::supply
                                                   : SensorKind::other};
  Strings raised;
  for (const char* kind : {"_fault", "_alarm", "_min_alarm", "_max_alarm", "_lcrit_alarm", "_crit_alarm"}) {
    if (number(kind) > 0) raised.push_back(stem + kind + " is set");
  }
  if (const auto microwatts = stem.starts_with("power") ? number("_input") : std::nullopt)
    sensor.value = *microwatts / 1e6;
  if (sensor.kind == SensorKind::fan) sensor.value = number("_input");
  if (const auto least = sensor.kind == SensorKind::fan ? number("_min") : std::nullopt;
      sensor.value && sensor.value < least)
    raised.push_back(fmt::format("{:g} RPM is under its minimum of {:g}", *sensor.value, *least));
  sensor.text = join(raised, ", ");
  // A board's own chip often has inputs that nothing is wired to, and that are always in alarm.
  const bool trusted = sensor.kind == SensorKind::fan || sensor.kind == SensorKind::supply;
  if (!raised.empty()) sensor.severity = trusted ? Severity::failed : Severity::warning;
  return sensor;
}

void read_hwmon_chip(const fs::path& chip, std::vector<Sensor>& sensors) {
  static const Pattern sensor_file(R"(^((?:fan|in|curr|power|temp)\d+)_)");
  const std::string name = read_value(chip / "name");
  // The GPUs are read with their drivers. A core's alarm stays set for good after one hot moment.
  if (name == "amdgpu" || name == "coretemp") return;
  std::error_code ignored;
  const std::string device = fs::canonical(chip / "device", ignored).filename();
  const std::string owner = device.starts_with(name) && !name.empty()
                                ? device
                                : trim(name + " " + (device.empty() ? chip.filename().string() : device));
  Strings files;
  Strings stems;
  for (const auto& file : list_dir(chip)) {
    files.push_back(file.filename());
    if (const Strings parts = sensor_file.groups(files.back()); !parts.empty()) add_once(stems, parts[1]);
  }
  for (const auto& stem : stems) {
    Sensor sensor = read_hwmon_sensor(chip, owner, stem, files);
    if (sensor.value || sensor.severity != Severity::info || sensor.kind == SensorKind::supply)
      sensors.push_back(std::move(sensor));
  }
}

}  // namespace

Board read_board(const Host& host) {
  Board board{.error = ""};
  for (const auto& chip : list_dir(host.at("/sys/class/hwmon"))) read_hwmon_chip(chip, board.sensors);
  for (const auto& dir : list_dir(host.at("/sys/class/nvme")))
    board.nvme.push_back({dir.filename(), address_behind(dir), read_value(dir / "state")});
  return board;
}

std::vector<Sensor> parse_sensor_records(const std::string& text) {
  // A sensor of states is "ok" whatever state it is in.
  static const Pattern broken(
      "(?i)failure detected|AC lost|out-of-range|config error|redundancy lost|non-redundant|drive "
      "fault|transition to (critical|non-recoverable)");
  static const Pattern doubtful(
      "(?i)predictive failure|redundancy degraded|transition to (non-critical|off line|degraded)");
  static const Pattern supply(R"((?i)^psu?(\d|\b|_)|power ?supply|pwr|watts)");
  std::vector<Sensor> sensors;
  for (const auto& line : split_lines(text)) {
    // NAME | ID | STATUS | ENTITY | READING
    Strings fields = split(line + " ", "|");
    if (fields.size() < 5) continue;
    for (auto& field : fields) field = trim(field);
    const std::string& status = fields[2];
    const std::string& reading = fields[4];
    if (status == "ns") continue;
    Sensor sensor{
        .name = fields[0], .value = parse_number(split(reading + " ?")[0]), .text = printable(reading)};
    sensor.kind = contains(lower(sensor.name), "fan") || reading.ends_with("RPM") ? SensorKind::fan
                  : reading.ends_with("degrees C")                                ? SensorKind::temperature
                  : fields[3].starts_with("10.") || supply.found_in(fields[0] + " " + reading)
                      ? SensorKind::supply
                      : SensorKind::other;
    if (status.ends_with("nc") || doubtful.found_in(reading)) sensor.severity = Severity::warning;
    if (status.ends_with("cr") || status.ends_with("nr") || broken.found_in(reading))
      sensor.severity = Severity::failed;
    if (status != "ok")
      sensor.text +=
          status.ends_with("nc") ? ", past its warning threshold" : ", past its critical threshold";
    sensors.push_back(std::move(sensor));
  }
  return sensors;
}

Bmc ask_bmc(const Host& host) {
  if (!host.live()) return {.error = "the BMC can be asked only on the node itself"};
  if (find_program("ipmitool", value_of(host.environment, "PATH")).empty())
    return {.error = "ipmitool is not on PATH"};
  const auto records = output_of(
      {.argv = {"ipmitool", "sdr", "elist"}, .environment = host.environment, .timeout = host.patience()});
  if (!records) return {.error = records.error().message};
  Bmc bmc{.error = "", .sensors = parse_sensor_records(*records)};
  if (bmc.sensors.empty()) bmc.error = "ipmitool lists no sensor";
  return bmc;
}

}  // namespace kiln::probes
