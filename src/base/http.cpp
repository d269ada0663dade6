#include "base/http.hpp"

#include <curl/curl.h>

#include <array>
#include <memory>

#include "base/installation.hpp"
#include "base/interrupt.hpp"
#include "base/shared_library.hpp"

namespace kiln {
namespace {

// Loaded on first use: libcurl and its thirty dependencies would add 10 ms to every start of kiln.
struct Curl {
  SharedLibrary library{"libcurl.so.4"};
  KILN_LOAD(library, curl_easy_init);
  KILN_LOAD(library, curl_easy_cleanup);
  KILN_LOAD(library, curl_easy_perform);
  KILN_LOAD(library, curl_easy_strerror);
  decltype(::curl_easy_setopt)* set = library.symbol<decltype(::curl_easy_setopt)>("curl_easy_setopt");
  decltype(::curl_easy_getinfo)* info = library.symbol<decltype(::curl_easy_getinfo)>("curl_easy_getinfo");
  KILN_LOAD(library, curl_global_init);
  CURLcode started = library.error().empty() ? curl_global_init(CURL_GLOBAL_DEFAULT) : CURLE_FAILED_INIT;
};

std::size_t write_to_fd(char* data, std::size_t /*one*/, std::size_t size, void* fd) {
  return write_all(*static_cast<const Fd*>(fd), {data, size}) ? size : 0;
}

int stop_on_interrupt(void* /*unused*/, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return interrupted();
}

bool is_transient(CURLcode code, long status) {
  if (code == CURLE_HTTP_RETURNED_ERROR) return status >= 500 || status == 429 || status == 408;
  return has(
      std::array{CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_OPERATION_TIMEDOUT, CURLE_GOT_NOTHING,
                 CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_SSL_CONNECT_ERROR, CURLE_HTTP2_STREAM},
      code);
}

// Where this node keeps its CA certificates, or null if libcurl knows. A libcurl that was built elsewhere, as
// the portable build's is, names a file that is not here.
const char* node_certificates(const Curl& curl, CURL* handle) {
  static constexpr std::array bundles{"/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL
                                      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                                      "/etc/ssl/ca-bundle.pem"};                            // SUSE
  const char* built_in = nullptr;
  curl.info(handle, CURLINFO_CAINFO, &built_in);
  if (built_in == nullptr || is_file(built_in)) return nullptr;
  for (const char* bundle : bundles) {
    if (is_file(bundle)) return bundle;
  }
  return "/etc/ssl/certs/ca-certificates.crt";  // Debian
}

}  // namespace

tl::expected<void, TransferError> download(const std::string& url, const Fd& out) {
  static const Curl curl;
  if (curl.started != CURLE_OK)
    return tl::unexpected(TransferError{"cannot load libcurl: " + curl.library.error()});
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl.curl_easy_init(), curl.curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) { curl.set(handle.get(), option, value); };
  std::array<char, CURL_ERROR_SIZE> detail{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https,ftp,file");
  set(CURLOPT_USERAGENT, ("kiln/" + kiln_version()).c_str());
  if (const char* certificates = node_certificates(curl, handle.get())) {
    set(CURLOPT_CAINFO, certificates);
    set(CURLOPT_PROXY_CAINFO, certificates);
  }
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 20L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 60L);
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEFUNCTION, write_to_fd);
  set(CURLOPT_WRITEDATA, &out);
  set(CURLOPT_XFERINFOFUNCTION, stop_on_interrupt);
  set(CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = curl.curl_easy_perform(handle.get());
  if (code == CURLE_OK) return {};
  long status = 0;
  curl.info(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  return tl::unexpected(TransferError{detail[0] != 0 ? detail.data() : curl.curl_easy_strerror(code),
                                      is_transient(code, status)});
}

}  // namespace kiln
