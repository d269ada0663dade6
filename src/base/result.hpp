#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace kiln {

// An expected failure. The message says what failed, where and, if possible, what to do next.
struct Error {
  std::string message;
};

template <typename T = void>
using Result = tl::expected<T, Error>;

// fmt checks a format while compiling from release 8 on. EPEL 8 has release 6.
#if FMT_VERSION >= 80000
template <typename... Args>
using FormatString = fmt::format_string<Args...>;
#else
template <typename... Args>
using FormatString = fmt::string_view;
#endif

template <typename... Args>
tl::unexpected<Error> fail(FormatString<Args...> format, Args&&... args) {
  return tl::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// "WHAT: " followed by the text of the current errno.
tl::unexpected<Error> fail_errno(const std::string& what);

template <typename T>
T unwrap(Result<T>&& result) {
  return *std::move(result);
}
inline void unwrap(Result<>&& /*result*/) {}

}  // namespace kiln

// The value of a Result; its error returns from the enclosing function.
#define KILN_TRY(...)                                                \
  ({                                                                 \
    auto kiln_tried = (__VA_ARGS__);                                 \
    if (!kiln_tried) return tl::make_unexpected(kiln_tried.error()); \
    ::kiln::unwrap(std::move(kiln_tried));                           \
  })
