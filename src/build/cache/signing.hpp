#pragma once

#include <memory>

#include "base/files.hpp"

struct evp_pkey_st;

namespace kiln::build {

// An Ed25519 key, from a PEM file as `openssl genpkey -algorithm ed25519` writes it.
class SigningKey {
 public:
  // Writes FILE and FILE.pub, and replaces neither.
  static Result<> generate(const fs::path& file);
  static Result<SigningKey> read_private(const fs::path& file);
  static Result<SigningKey> read_public(const fs::path& file);

  // Signatures are in Base64.
  Result<std::string> sign(const std::string& text) const;
  bool has_signed(const std::string& text, const std::string& signature) const;

 private:
  static Result<SigningKey> read(const fs::path& file, bool is_private);

  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace kiln::build
