#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>
#include <vector>

namespace kiln {

// Whose fault an error is. It chooses the exit code.
enum class ErrorKind {
  input,    // what the user typed, or a file that kiln was given
  system,   // the machine would not do it: a full disk, a missing right, a program that fails
  refusal,  // kiln has declined, before any work
  github,   // GitHub or git
};

struct Problem;

// An expected failure. The message says what failed, where and, if possible, what to do next.
struct Error {
  std::string message;
  ErrorKind kind = ErrorKind::input;
  std::vector<Problem> problems;  // the faults in input files that the message lists, if any

  Error(std::string text, ErrorKind whose = ErrorKind::input);
  Error(const Error& other);
  Error(Error&& other) noexcept;
  Error& operator=(const Error& other);
  Error& operator=(Error&& other) noexcept;
  ~Error();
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
  return tl::unexpected(Error(fmt::format(format, std::forward<Args>(args)...)));
}

template <typename... Args>
tl::unexpected<Error> fail(ErrorKind kind, FormatString<Args...> format, Args&&... args) {
  return tl::unexpected(Error(fmt::format(format, std::forward<Args>(args)...), kind));
}

// The same result, but an error of it is of that kind.
template <typename T>
Result<T> blame(ErrorKind kind, Result<T> result) {
  if (!result) result.error().kind = kind;
  return result;
}

// "WHAT: " followed by the text of the current errno. A path that is wrong counts as bad input.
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
