#include "base/sha256.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace kiln {
namespace {

class Sha256 {
 public:
  Sha256() { insist(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }
  void add(const char* data, std::size_t size) { insist(EVP_DigestUpdate(context_.get(), data, size) == 1); }
  std::string finish() {
    std::array<unsigned char, 32> digest{};
    insist(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  // Only a broken setup of OpenSSL fails here. Going on would make all digests equal.
  static void insist(bool worked) {
    if (!worked) throw std::runtime_error("OpenSSL cannot compute a SHA-256; check its openssl.cnf");
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string sha256_of_text(std::string_view text) {
  Sha256 hash;
  hash.add(text.data(), text.size());
  return hash.finish();
}

Result<std::string> sha256_of_file(const fs::path& file) {
  const Fd fd = KILN_TRY(open_file(file, O_RDONLY));
  Sha256 hash;
  std::array<char, 65536> block;
  while (const ssize_t count = read(fd.get(), block.data(), block.size())) {
    if (count < 0) return fail_errno("cannot read " + file.string());
    hash.add(block.data(), count);
  }
  return hash.finish();
}

}  // namespace kiln
