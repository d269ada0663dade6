// PyTorch's profiler names its events with this enum of Kineto's even when it is built without Kineto. These
// are the names that PyTorch 1.13 uses; nothing outside the build sees their values.
#pragma once

namespace libkineto {

enum class ActivityType {
  CPU_OP,
  CPU_INSTANT_EVENT,
  USER_ANNOTATION,
  PYTHON_FUNCTION,
  EXTERNAL_CORRELATION,
  CONCURRENT_KERNEL,
  CUDA_PROFILER_RANGE,
  CUDA_RUNTIME,
  GLOW_RUNTIME,
  GPU_MEMCPY,
  GPU_MEMSET,
  GPU_USER_ANNOTATION,
};

}  // namespace libkineto
