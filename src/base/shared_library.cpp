#include "base/shared_library.hpp"

#include <dlfcn.h>

namespace kiln {

SharedLibrary::SharedLibrary(const char* soname) : handle_(dlopen(soname, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  error_ = dlerror();
  missing_ = error_.starts_with(std::string(soname) + ": cannot open shared object file: No such file");
}

void* SharedLibrary::address_of(const char* name) {
  if (handle_ == nullptr) return nullptr;
  void* address = dlsym(handle_, name);
  if (address == nullptr && error_.empty()) error_ = dlerror();
  return address;
}

}  // namespace kiln
