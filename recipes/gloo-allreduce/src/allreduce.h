#pragma once

#include <gloo/transport/device.h>

#include <functional>
#include <memory>

#include "options.h"

namespace gloo_allreduce {

using DeviceFactory = std::function<std::shared_ptr<gloo::transport::Device>()>;

// Runs a ring allreduce, each rank a thread with its own device and connections.
// Throws unless every rank ends with the exact sum in every element.
void check_allreduce(const DeviceFactory& make_device, const Options& options);

}  // namespace gloo_allreduce
