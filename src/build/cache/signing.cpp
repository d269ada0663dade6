#include "build/cache/signing.hpp"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <array>

namespace kiln::build {
namespace {

constexpr std::size_t kSignatureBytes = 64;
constexpr std::size_t kSignatureLetters = 88;

const unsigned char* bytes_of(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

Result<> SigningKey::generate(const fs::path& file) {
  const fs::path public_file = file.native() + ".pub";
  for (const auto& each : {file, public_file}) {
    if (path_exists(each)) return fail("{} exists, and a key is never replaced", each.string());
  }
  const std::shared_ptr<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_id(EVP_PKEY_ED25519, nullptr),
                                            EVP_PKEY_CTX_free);
  EVP_PKEY* made = nullptr;
  if (EVP_PKEY_keygen_init(maker.get()) != 1 || EVP_PKEY_keygen(maker.get(), &made) != 1)
    return fail("this OpenSSL makes no Ed25519 keys");
  const std::shared_ptr<EVP_PKEY> key(made, EVP_PKEY_free);
  KILN_TRY(make_dirs(file.parent_path()));
  for (const auto& each : {file, public_file}) {
    const Fd out(open(each.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, each == file ? 0600 : 0644));
    const std::shared_ptr<BIO> stream(BIO_new_fd(out.get(), BIO_NOCLOSE), BIO_free);
    if (!out ||
        (each == file ? PEM_write_bio_PrivateKey(stream.get(), made, nullptr, nullptr, 0, nullptr, nullptr)
                      : PEM_write_bio_PUBKEY(stream.get(), made)) != 1)
      return fail_errno("cannot write " + each.string());
  }
  return {};
}

Result<SigningKey> SigningKey::read(const fs::path& file, bool is_private) {
  const std::string text = KILN_TRY(read_file(file, 64 * kKiB));
  const std::shared_ptr<BIO> stream(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  const auto no_password = [](char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; };
  SigningKey key;
  key.key_.reset((is_private ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY)(stream.get(), nullptr,
                                                                              no_password, nullptr),
                 EVP_PKEY_free);
  if (key.key_ && EVP_PKEY_id(key.key_.get()) == EVP_PKEY_ED25519) return key;
  return fail("{}: not a {}; `kiln cache keygen FILE` writes one as {}", file.string(),
              is_private ? "private Ed25519 key without a password" : "public Ed25519 key",
              is_private ? "FILE" : "FILE.pub");
}

Result<SigningKey> SigningKey::read_private(const fs::path& file) { return read(file, true); }
Result<SigningKey> SigningKey::read_public(const fs::path& file) { return read(file, false); }

Result<std::string> SigningKey::sign(const std::string& text) const {
  const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, kSignatureBytes> signature{};
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) != 1 ||
      EVP_DigestSign(context.get(), signature.data(), &size, bytes_of(text), text.size()) != 1)
    return fail("OpenSSL cannot sign with this key");
  std::array<unsigned char, kSignatureLetters + 1> letters{};
  EVP_EncodeBlock(letters.data(), signature.data(), kSignatureBytes);
  return std::string(letters.begin(), letters.end() - 1);
}

bool SigningKey::has_signed(const std::string& text, const std::string& signature) const {
  const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, kSignatureLetters> bytes{};
  return signature.size() == kSignatureLetters &&
         EVP_DecodeBlock(bytes.data(), bytes_of(signature), kSignatureLetters) > 0 &&
         EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes.data(), kSignatureBytes, bytes_of(text), text.size()) == 1;
}

}  // namespace kiln::build
