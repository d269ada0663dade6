#include "base/http.hpp"

// CURLOPT_PROTOCOLS is deprecated, but libcurl before 7.85 (RHEL 8 and 9, Ubuntu 22.04) has no other way.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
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
  KILN_LOAD(library, curl_slist_append);
  KILN_LOAD(library, curl_slist_free_all);
  KILN_LOAD(library, curl_global_init);
  CURLcode started = library.error().empty() ? curl_global_init(CURL_GLOBAL_DEFAULT) : CURLE_FAILED_INIT;
};

struct Sink {
  const Fd& out;
  Bytes left;
};

std::size_t write_to_fd(char* data, std::size_t /*one*/, std::size_t size, void* target) {
  Sink& sink = *static_cast<Sink*>(target);
  sink.left -= static_cast<Bytes>(size);
  return sink.left >= 0 && write_all(sink.out, {data, size}) ? size : 0;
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
const char* node_certificates([[maybe_unused]] const Curl& curl, [[maybe_unused]] CURL* handle) {
  static constexpr std::array bundles{"/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL
                                      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                                      "/etc/ssl/ca-bundle.pem"};                            // SUSE
  const char* built_in = nullptr;
#if LIBCURL_VERSION_NUM >= 0x075400  // 7.84
  curl.info(handle, CURLINFO_CAINFO, &built_in);
#endif
  if (built_in == nullptr || is_file(built_in)) return nullptr;
  for (const char* bundle : bundles) {
    if (is_file(bundle)) return bundle;
  }
  return "/etc/ssl/certs/ca-certificates.crt";  // Debian
}

// Null if it is unset or empty.
const char* variable_for_curl(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : nullptr;
}

std::size_t append_to_text(char* data, std::size_t /*one*/, std::size_t size, void* target) {
  auto& text = *static_cast<std::string*>(target);
  return std::ssize(text.append(data, size)) > 256 * kMiB ? 0 : size;
}

const Curl& loaded_curl() {
  static const Curl curl;
  return curl;
}

// One request, with the settings that all share. Make one only if libcurl has started.
class Transfer {
 public:
  // `protocols` is a set of CURLPROTO_ bits. It also binds every redirect.
  Transfer(const std::string& url, long protocols) {
    restricted_ = curl_.set(handle_.get(), CURLOPT_PROTOCOLS, protocols) == CURLE_OK;
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_USERAGENT, ("kiln/" + kiln_version()).c_str());
    choose_certificates();
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 60L);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_XFERINFOFUNCTION, stop_on_interrupt);
    set(CURLOPT_NOPROGRESS, 0L);
  }

  template <typename T>
  void set(CURLoption option, T value) {
    curl_.set(handle_.get(), option, value);
  }

  // The HTTP status.
  tl::expected<long, TransferError> perform() {
    if (!restricted_) return tl::unexpected(TransferError{"this libcurl cannot restrict its protocols"});
    const CURLcode code = curl_.curl_easy_perform(handle_.get());
    long status = 0;
    curl_.info(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK) return status;
    curl_off_t retry_after = 0;
#if LIBCURL_VERSION_NUM >= 0x074200  // 7.66
    curl_.info(handle_.get(), CURLINFO_RETRY_AFTER, &retry_after);
#endif
    return tl::unexpected(TransferError{detail_[0] != 0 ? detail_.data() : curl_.curl_easy_strerror(code),
                                        is_transient(code, status), status, Seconds(retry_after)});
  }

  bool ended_in_http() const {
    const char* url = nullptr;
    curl_.info(handle_.get(), CURLINFO_EFFECTIVE_URL, &url);
    return url != nullptr && lower(url).starts_with("http");
  }

 private:
  // In the order of the curl program. The library reads none of these variables.
  void choose_certificates() {
    const char* file = variable_for_curl("CURL_CA_BUNDLE");
    if (const char* folder = variable_for_curl("SSL_CERT_DIR"); folder != nullptr && file == nullptr) {
      set(CURLOPT_CAPATH, folder);
      set(CURLOPT_PROXY_CAPATH, folder);
    }
    if (file == nullptr) file = variable_for_curl("SSL_CERT_FILE");
    if (file == nullptr) file = node_certificates(curl_, handle_.get());
    if (file == nullptr) return;
    set(CURLOPT_CAINFO, file);
    set(CURLOPT_PROXY_CAINFO, file);
  }

  const Curl& curl_ = loaded_curl();
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_.curl_easy_init(), curl_.curl_easy_cleanup};
  bool restricted_ = false;
};

// libcurl takes any status below 400 for a success, such as a redirect that leads nowhere.
bool is_whole_file(long status, const std::string& heads, Bytes size) {
  return status == 200 || status == 203 ||
         (status == 206 && contains(lower(heads), fmt::format("bytes 0-{}/{}\r\n", size - 1, size)));
}

tl::expected<void, TransferError> download_once(const std::string& url, const Fd& out, Bytes limit) {
  if (loaded_curl().started != CURLE_OK)
    return tl::unexpected(TransferError{"cannot load libcurl: " + loaded_curl().library.error()});
  Transfer transfer(url, CURLPROTO_HTTP | CURLPROTO_HTTPS | CURLPROTO_FTP | CURLPROTO_FILE);
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, 10L);
  transfer.set(CURLOPT_FAILONERROR, 1L);
  transfer.set(CURLOPT_WRITEFUNCTION, write_to_fd);
  Sink sink{out, limit};
  transfer.set(CURLOPT_WRITEDATA, &sink);
  std::string heads;
  transfer.set(CURLOPT_HEADERFUNCTION, append_to_text);
  transfer.set(CURLOPT_HEADERDATA, &heads);
  const auto status = transfer.perform();
  if (sink.left < 0) return tl::unexpected(TransferError{fmt::format("it has more than {} bytes", limit)});
  if (!status) return tl::unexpected(status.error());
  if (!transfer.ended_in_http() || is_whole_file(*status, heads, limit - sink.left)) return {};
  return tl::unexpected(
      TransferError{fmt::format("the server sent the status {}, and not the file", *status), false, *status});
}

}  // namespace

void pass_proxy_to_libcurl() {
  // Below a web server, a client can set that variable with a header.
  const char* proxy = variable_for_curl("HTTP_PROXY");
  if (proxy != nullptr && std::getenv("REQUEST_METHOD") == nullptr) setenv("http_proxy", proxy, 0);
}

tl::expected<void, TransferError> download(const std::string& url, const Fd& out, Bytes limit,
                                           const Retries& retries) {
  constexpr Seconds kLongestWait{600};
  for (int attempt = 1;; ++attempt) {
    auto done = download_once(url, out, limit);
    if (done || !done.error().transient) return done;
    TransferError& error = done.error();
    const bool invited = error.retry_after > Seconds(0);
    if (invited)
      error.message += fmt::format("; the server asks to wait {:.0f} s", error.retry_after.count());
    if (attempt >= retries.attempts || error.retry_after > kLongestWait ||
        (retries.only_if_invited && !invited))
      return done;
    if (retries.log) retries.log(error.message + "; trying again");
    if (!pause_for(invited ? error.retry_after : Seconds(0.5 * attempt * attempt)) ||
        ftruncate(out.get(), 0) != 0 || lseek(out.get(), 0, SEEK_SET) != 0)
      return done;
  }
}

Result<HttpReply> http_request(const std::string& method, const std::string& url, const Strings& headers,
                               const std::string& body) {
  const Curl& curl = loaded_curl();
  if (curl.started != CURLE_OK) return fail("cannot load libcurl: {}", curl.library.error());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> list(curl.curl_slist_append(nullptr, "Expect:"),
                                                                curl.curl_slist_free_all);
  for (const auto& header : headers) curl.curl_slist_append(list.get(), header.c_str());
  HttpReply reply;
  std::string head;
  Transfer transfer(url, CURLPROTO_HTTP | CURLPROTO_HTTPS);
  transfer.set(CURLOPT_CUSTOMREQUEST, method.c_str());
  transfer.set(CURLOPT_HTTPHEADER, list.get());
  if (!body.empty()) transfer.set(CURLOPT_POSTFIELDS, body.c_str());
  transfer.set(CURLOPT_WRITEFUNCTION, append_to_text);
  transfer.set(CURLOPT_WRITEDATA, &reply.body);
  transfer.set(CURLOPT_HEADERFUNCTION, append_to_text);
  transfer.set(CURLOPT_HEADERDATA, &head);
  const auto status = transfer.perform();
  if (!status) return fail("{}", status.error().message);
  reply.status = *status;
  for (const auto& line : split(head, "\r\n"))
    reply.headers[lower(line.substr(0, line.find(':')))] = trim(line.substr(line.find(':') + 1));
  return reply;
}

}  // namespace kiln
