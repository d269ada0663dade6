#pragma once

#include <functional>

#include "base/files.hpp"

namespace kiln {

struct TransferError {
  std::string message;
  bool transient = false;  // worth another try: a broken connection, 408, 429 or 5xx
  long status = 0;         // of HTTP, if a reply came
  Seconds retry_after{};   // how long the server asks to be left alone
};

// libcurl reads the variables for proxies itself, but not HTTP_PROXY in capitals. This copies that one to the
// name that it does read. Call it before there is a second thread.
void pass_proxy_to_libcurl();

// How a download goes on after a transient error. It waits as long as the server's Retry-After says, up to
// ten minutes.
struct Retries {
  int attempts = 3;
  bool only_if_invited = true;  // by a Retry-After
  std::function<void(const std::string&)> log;
};

// Writes the body of an http, https, ftp or file URL to the empty file `out`, following redirects. Proxies
// and certificates come from the variables that the curl program reads.
tl::expected<void, TransferError> download(const std::string& url, const Fd& out, Bytes limit = kUnlimited,
                                           const Retries& retries = {});

struct HttpReply {
  long status = 0;
  StringMap headers;  // names in lower case
  std::string body;
};

// One exchange, with no redirect followed. Any status is a reply; an error means that none came.
Result<HttpReply> http_request(const std::string& method, const std::string& url, const Strings& headers,
                               const std::string& body);

}  // namespace kiln
