#pragma once

#include "base/files.hpp"

namespace kiln {

struct TransferError {
  std::string message;
  bool transient = false;  // worth another try: a broken connection, 408, 429 or 5xx
};

// Writes the body of an http, https, ftp or file URL to `out`, following redirects. Proxies come from the
// usual variables.
tl::expected<void, TransferError> download(const std::string& url, const Fd& out);

}  // namespace kiln
