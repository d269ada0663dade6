#include "base/result.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include "base/value.hpp"

namespace kiln {

Error::Error(std::string text, ErrorKind whose) : message(std::move(text)), kind(whose) {}
Error::Error(const Error& other) = default;
Error::Error(Error&& other) noexcept = default;
Error& Error::operator=(const Error& other) = default;
Error& Error::operator=(Error&& other) noexcept = default;
Error::~Error() = default;

tl::unexpected<Error> fail_errno(const std::string& what) {
  const int code = errno;
  const bool is_wrong_path =
      has(std::array{ENOENT, ENOTDIR, EISDIR, EACCES, ELOOP, ENAMETOOLONG, EEXIST}, code);
  return fail(is_wrong_path ? ErrorKind::input : ErrorKind::system, "{}: {}", what,
              std::generic_category().message(code));
}

}  // namespace kiln
