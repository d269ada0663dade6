// An NVML for the fake driver's two GPUs. FAKE_NVML lists what is the matter with the second, or with both.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "probes/nvml_api.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace kiln_declarations {

using Api = kiln::probes::NvmlApi;
using Device = Api::Device;
using Field = Api::Field;
using Pci = Api::Pci;
using Memory = Api::Memory;
using Use = Api::Use;
using Sram = Api::Sram;
using FabricInfo = Api::FabricInfo;

template <typename Ours, typename Theirs>
constexpr bool fits() {
  using OurTarget = std::remove_pointer_t<Ours>;
  using TheirTarget = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_same_v<Ours, Device>) {
    return std::is_same_v<Theirs, nvmlDevice_t>;
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && sizeof(OurTarget) == sizeof(TheirTarget);
  }
}

template <typename... Ours, typename... Theirs>
constexpr bool agree(int (* /*ours*/)(Ours...), nvmlReturn_t (* /*theirs*/)(Theirs...)) {
  return (fits<Ours, Theirs>() && ...);
}

#define KILN_NVML(member, name, ...) \
  static_assert(agree(static_cast<int (*)(__VA_ARGS__)>(nullptr), static_cast<decltype(&(name))>(nullptr)));
#include "probes/nvml_calls.hpp"

constexpr std::pair<long long, long long> kConstants[] = {
    {Api::not_supported, NVML_ERROR_NOT_SUPPORTED},
    {Api::no_permission, NVML_ERROR_NO_PERMISSION},
    {Api::not_found, NVML_ERROR_NOT_FOUND},
    {Api::no_power, NVML_ERROR_INSUFFICIENT_POWER},
    {Api::no_driver, NVML_ERROR_DRIVER_NOT_LOADED},
    {Api::no_function, NVML_ERROR_FUNCTION_NOT_FOUND},
    {Api::bad_inforom, NVML_ERROR_CORRUPTED_INFOROM},
    {Api::lost, NVML_ERROR_GPU_IS_LOST},
    {Api::needs_reset, NVML_ERROR_RESET_REQUIRED},
    {Api::other_release, NVML_ERROR_LIB_RM_VERSION_MISMATCH},
    {Api::wrong_version, NVML_ERROR_ARGUMENT_VERSION_MISMATCH},
    {Api::retired_single_bit, NVML_FI_DEV_RETIRED_SBE},
    {Api::retired_double_bit, NVML_FI_DEV_RETIRED_DBE},
    {Api::retirement_pending, NVML_FI_DEV_RETIRED_PENDING},
    {Api::memory_temperature, NVML_FI_DEV_MEMORY_TEMP},
    {Api::link_count, NVML_FI_DEV_NVLINK_LINK_COUNT},
    {Api::remapped_corrected, NVML_FI_DEV_REMAPPED_COR},
    {Api::remapped_uncorrected, NVML_FI_DEV_REMAPPED_UNC},
    {Api::remapping_pending, NVML_FI_DEV_REMAPPED_PENDING},
    {Api::remapping_failed, NVML_FI_DEV_REMAPPED_FAILURE},
    {Api::link_state, NVML_FI_DEV_NVLINK_GET_STATE},
    {Api::link_receive_errors, NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS},
    {Api::link_integrity_errors, NVML_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS},
    {Api::link_recoveries, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS},
    {Api::link_failed_recoveries, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS},
    {Api::link_symbol_errors, NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS},
    {Api::recovery_action, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION},
    {Api::idle, nvmlClocksEventReasonGpuIdle},
    {Api::hardware_slowdown, nvmlClocksThrottleReasonHwSlowdown},
    {Api::software_thermal, nvmlClocksEventReasonSwThermalSlowdown},
    {Api::hardware_thermal, nvmlClocksThrottleReasonHwThermalSlowdown},
    {Api::power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown},
    {Sram{}.version, nvmlEccSramErrorStatus_v1},
    {FabricInfo{}.version, nvmlGpuFabricInfo_v3},
    {FabricInfo::kVersion2, nvmlGpuFabricInfo_v2},
    {FabricInfo::kCompleted, NVML_GPU_FABRIC_STATE_COMPLETED},
    {FabricInfo::low_bandwidth, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW},
    {FabricInfo::unhealthy_route, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY},
    {FabricInfo::unhealthy, NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY},
    {FabricInfo::limited, NVML_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY},
    {offsetof(Field, error), offsetof(nvmlFieldValue_t, nvmlReturn)},
    {offsetof(Field, value), offsetof(nvmlFieldValue_t, value)},
    {offsetof(Pci, id), offsetof(nvmlPciInfo_t, busId)}};
static_assert(std::all_of(std::begin(kConstants), std::end(kConstants),
                          [](auto pair) { return pair.first == pair.second; }));

}  // namespace kiln_declarations

struct nvmlDevice_st {
  int index;
};

namespace {

nvmlDevice_st gpus[] = {{0}, {1}};

bool all_have(const std::string& fault) {
  const char* chosen = std::getenv("FAKE_NVML");
  return chosen != nullptr && (" " + std::string(chosen) + " ").find(" " + fault + " ") != std::string::npos;
}

bool has(nvmlDevice_t device, const char* fault) { return device->index == 1 && all_have(fault); }

template <typename T, typename V>
nvmlReturn_t give(T* to, V value) {
  *to = static_cast<T>(value);
  return NVML_SUCCESS;
}

nvmlReturn_t attach(int index, nvmlDevice_t* device) {
  if (all_have("slow-start")) usleep(1'500'000);
  if (has(&gpus[index], "hang")) pause();
  return has(&gpus[index], "lost") ? NVML_ERROR_GPU_IS_LOST : give(device, &gpus[index]);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { return give(count, 2); }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return attach(static_cast<int>(index), device);
}
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, nvmlDevice_t* device) {
  return attach(std::strcmp(bus_id, "0000:3c:00.0") == 0 ? 1 : 0, device);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  std::snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", 0x3b + device->index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t /*device*/, char* name, unsigned length) {
  std::snprintf(name, length, "NVIDIA A100-SXM4-80GB");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t /*device*/, nvmlMemory_t* memory) {
  return give(&memory->total, 80ULL << 30);
}
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t /*device*/, int* major, int* minor) {
  return std::max(give(major, 8), give(minor, 0));
}
nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
  return give(mode, !has(device, "no-persistence"));
}
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* now, unsigned* next) {
  return std::max(give(now, has(device, "mig")), give(next, 0));
}
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t /*device*/, unsigned* count) {
  return give(count, 7);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
  return index % 3 == 0 ? give(instance, device) : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t kind,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
  return give(count, counter == NVML_AGGREGATE_ECC                                       ? 99
                     : kind == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && has(device, "worn") ? 3
                                                                                         : 0);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
  if (has(device, "mig")) return NVML_ERROR_NOT_SUPPORTED;
  return std::max({give(corrected, 1), give(uncorrected, 1), give(pending, has(device, "remap-pending")),
                   give(failed, has(device, "remap-failed"))});
}

nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t device, nvmlEccSramErrorStatus_t* status) {
  return give(&status->bThresholdExceeded, has(device, "sram"));
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int /*count*/, nvmlFieldValue_t* field) {
  const std::map<unsigned, unsigned> values{
      {NVML_FI_DEV_NVLINK_LINK_COUNT, 12},
      {NVML_FI_DEV_GET_GPU_RECOVERY_ACTION,
       has(device, "wants-reset") ? NVML_GPU_RECOVERY_ACTION_GPU_RESET : 0},
      {NVML_FI_DEV_NVLINK_GET_STATE, has(device, "link-asleep") ? NVML_NVLINK_STATE_SLEEP : 0}};
  field->value.ullVal = ~0ULL;
  field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
  field->nvmlReturn = values.contains(field->fieldId) ? give(&field->value.uiVal, values.at(field->fieldId))
                                                      : NVML_ERROR_NOT_SUPPORTED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t* state) {
  return give(
      state, !has(device, "mig") && (link != 5 || !(has(device, "link-down") || has(device, "link-asleep"))));
}

nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t device, unsigned link,
                                             nvmlNvLinkErrorCounter_t kind, unsigned long long* count) {
  return give(count,
              7 + (link == 2 && kind == NVML_NVLINK_ERROR_DL_RECOVERY && has(device, "link-errors") ? 4 : 0));
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* info) {
  if (all_have("older") && info->version != nvmlGpuFabricInfo_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  info->healthMask = has(device, "fabric-degraded") ? NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE
                                                    : NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_FALSE;
  info->healthMask |= (has(device, "bad-route") ? NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE
                                                : NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_FALSE)
                      << NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY;
  if (has(device, "fabric-unhealthy")) info->healthSummary = NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY;
  return give(&info->state, has(device, "fabric-starting") ? NVML_GPU_FABRIC_STATE_IN_PROGRESS
                                                           : NVML_GPU_FABRIC_STATE_COMPLETED);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* reasons) {
  if (all_have("older")) return NVML_ERROR_FUNCTION_NOT_FOUND;
  return nvmlDeviceGetCurrentClocksThrottleReasons(device, reasons);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons) {
  return give(reasons, has(device, "idle") ? nvmlClocksEventReasonGpuIdle
                       : has(device, "brake")
                           ? nvmlClocksThrottleReasonHwPowerBrakeSlowdown | nvmlClocksThrottleReasonHwSlowdown
                           : nvmlClocksEventReasonSwPowerCap);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t /*device*/, nvmlClockType_t kind, unsigned* clock) {
  return give(clock, kind == NVML_CLOCK_SM ? 1410 : 0);
}
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t /*sensor*/,
                                      unsigned* celsius) {
  return give(celsius, has(device, "hot") ? 91 : 40);
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t /*device*/, nvmlTemperatureThresholds_t kind,
                                               unsigned* celsius) {
  return give(celsius, kind == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN ? 89 : 92);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* lanes) {
  return give(lanes, has(device, "worn") || has(device, "idle") ? 8 : 16);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t /*device*/, unsigned* lanes) {
  return give(lanes, 16);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
