#pragma once

#include <infiniband/verbs.h>

#include "base/shared_library.hpp"

// The header wraps these two in macros; the library's own functions are what dlsym finds.
#undef ibv_query_port
#undef ibv_reg_mr

namespace kiln::probes {

// The node's own libibverbs.
struct VerbsApi {
  SharedLibrary library{"libibverbs.so.1"};
  KILN_LOAD(library, ibv_get_device_list);
  KILN_LOAD(library, ibv_free_device_list);
  KILN_LOAD(library, ibv_get_device_name);
  KILN_LOAD(library, ibv_open_device);
  KILN_LOAD(library, ibv_close_device);
  KILN_LOAD(library, ibv_query_device);
  KILN_LOAD(library, ibv_query_port);

  // The exported function is declared with an older, shorter struct, and fills as much of this one as it
  // knows.
  int query_port(ibv_context* context, int port, ibv_port_attr& attributes) const {
    attributes = {};
    return ibv_query_port(context, port, reinterpret_cast<_compat_ibv_port_attr*>(&attributes));
  }
};

}  // namespace kiln::probes
