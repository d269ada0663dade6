#include "probes/check/measures.hpp"

namespace kiln::probes {
namespace {

Reading none_read(const std::string& why) { return {{{}}, why}; }

std::function<Reading(const Facts&)> each_card(std::string (*value)(const GpuCard&)) {
  return [value](const Facts& facts) {
    if (!facts.gpus_error.empty()) return none_read(facts.gpus_error);
    Reading reading;
    for (const GpuCard& card : facts.gpus) {
      if (!card.error.empty()) continue;
      reading.items.push_back({card.address, value(card), card.address});
      if (reading.items.back().value.empty()) reading.note = card.unread;
    }
    return reading;
  };
}

// MIG turns a GPU's links off, so that one is not asked for any.
Reading links_up_of_cards(const Facts& facts) {
  Reading reading =
      each_card([](const GpuCard& card) { return card.mig == true ? "mig" : text_of(card.links); })(facts);
  std::erase_if(reading.items, [](const Reading::Item& item) { return item.value == "mig"; });
  return reading;
}

Reading working_cards(const Facts& facts) {
  if (!facts.gpus_error.empty()) return none_read(facts.gpus_error);
  if (facts.gpus.empty() && facts.cuda.state == State::failed) return none_read(facts.cuda.reason);
  Reading reading;
  Strings notes;
  for (const GpuCard& card : facts.gpus) {
    if (card.error.empty()) continue;
    reading.at_fault.push_back(card.address);
    notes.push_back(card.address + ": " + card.error);
  }
  reading.items = {{"", std::to_string(facts.gpus.size() - notes.size())}};
  reading.note = join(notes, "; ");
  return reading;
}

// GPUDirect needs both ends of the path to be right.
std::function<Reading(const Facts&)> each_gpu_and_adapter(std::string (*value)(const PciLink&),
                                                          const char* why_unknown) {
  return [=](const Facts& facts) {
    Reading reading;
    for (const GpuCard& card : facts.gpus)
      reading.items.push_back({card.address, value(card.pcie), card.address});
    for (const VerbsDevice& device : facts.ibverbs.devices) {
      if (!device.address.empty()) reading.items.push_back({device.name, value(device.pcie), device.name});
    }
    for (const auto& item : reading.items) {
      if (item.value.empty()) reading.note = why_unknown;
    }
    return reading;
  };
}

Reading turning_fans(const Facts& facts) {
  if (!facts.board.error.empty()) return none_read(facts.board.error);
  Reading reading;
  int turning = 0;
  for (const Sensor& sensor : facts.board.sensors) {
    if (sensor.kind != SensorKind::fan) continue;
    sensor.value > 0 ? (void)++turning : reading.at_fault.push_back(sensor.name);
  }
  reading.items = {{"", std::to_string(turning)}};
  if (!reading.at_fault.empty()) reading.note = "at rest: " + join(reading.at_fault, ", ");
  return reading;
}

Reading nvme_drives(const Facts& facts) {
  if (!facts.board.error.empty()) return none_read(facts.board.error);
  // A controller over a fabric has no address, and comes and goes.
  return {{{"", std::to_string(std::count_if(facts.board.nvme.begin(), facts.board.nvme.end(),
                                             [](const Drive& drive) { return !drive.address.empty(); }))}}};
}

}  // namespace

std::vector<Measure> device_measures() {
  using enum Quantity;
  using Card = const GpuCard&;
  const std::string look = "see what nvidia-smi or amd-smi says, and look in dmesg";
  return {
      {"gpus.devices", count, working_cards, "Physical GPUs of any vendor that work", look},
      {"gpus.vendor", name, each_card([](Card card) { return card.vendor; }), "nvidia or amd", look},
      {"gpus.model", glob, each_card([](Card card) { return card.model; }), "The name of each GPU", look},
      {"gpus.architecture", name, each_card([](Card card) { return card.architecture; }),
       "Like sm_90 or gfx942", look},
      {"gpus.memory", size, each_card([](Card card) { return text_of(card.memory); }),
       "The memory of each whole GPU", look},
      {"gpus.vbios", glob, each_card([](Card card) { return card.vbios; }), "The VBIOS version of each GPU",
       "update the GPU's firmware"},
      {"gpus.mig", flag, each_card([](Card card) { return text_of(card.mig); }), "MIG is on",
       "set it with nvidia-smi -mig"},
      {"gpus.partitions", count, each_card([](Card card) { return text_of(card.partitions); }),
       "The MIG instances or compute partitions of each GPU", look},
      {"gpus.persistence", flag, each_card([](Card card) { return text_of(card.persistence); }),
       "Persistence mode is on", "start nvidia-persistenced"},
      {"gpus.links", count, links_up_of_cards, "NVLinks that are up, or peers over XGMI",
       "see nvidia-smi nvlink -s or amd-smi xgmi, and reset the GPUs"},
      {"gpus.pcie_width", count, each_card([](Card card) { return text_of(card.usable_width()); }),
       "PCIe lanes of each GPU; an idle link counts with all that it may use", "reseat the GPU or its riser"},
      {"gpus.temperature", count, each_card([](Card card) { return text_of(card.temperature); }),
       "Degrees Celsius of each GPU", "check the cooling"},
      {"gpus.ecc_errors", errors, each_card([](Card card) { return text_of(card.ecc_errors); }),
       "Uncorrected memory errors since the driver was loaded", "reset the GPU"},
      {"gpus.retired", errors, each_card([](Card card) { return text_of(card.retired); }),
       "Rows or pages of memory that each GPU has taken out of use", "have the GPU replaced"},
      {"gpudirect.acs", flag,
       each_gpu_and_adapter([](const PciLink& link) { return text_of(link.acs_redirects); },
                            "only root can read it"),
       "A bridge above a GPU or adapter sends peer traffic through the CPU",
       "turn ACS off in the firmware; a virtual machine needs it on"},
      {"gpudirect.iommu", name,
       each_gpu_and_adapter([](const PciLink& link) { return link.iommu; }, "sysfs does not say"),
       "For each GPU and adapter: identity, DMA, DMA-FQ or none", "boot with iommu=pt"},
      {"gpudirect.peer_memory", flag,
       [](const Facts& facts) {
         return Reading{{{"", text_of(facts.peer_memory)}}};
       },
       "peermem is loaded, or the driver has dma-buf",
       "modprobe nvidia-peermem, or use NVIDIA's open kernel module"},
      {"sensors.fans", count, turning_fans, "Fans that hwmon sees turning", "replace the fan"},
      {"nvme.devices", count, nvme_drives, "NVMe controllers on PCI", "look in dmesg, and reseat the drive"},
  };
}

}  // namespace kiln::probes
