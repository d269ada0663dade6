#include "base/result.hpp"

#include <cerrno>
#include <system_error>

namespace kiln {

tl::unexpected<Error> fail_errno(const std::string& what) {
  return fail("{}: {}", what, std::generic_category().message(errno));
}

}  // namespace kiln
