#include "build/source/origin.hpp"

#include <array>

#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/source/git_archive.hpp"

namespace kiln::build {
namespace {

// Stored digests depend on this very spelling.
std::string without_password(const std::string& url) {
  static const Pattern credentials("://[^/@]+@");
  return credentials.replace(url, "://***@");
}

constexpr std::array kLabelledFields{
    std::pair{"answered:", &Origin::answered}, std::pair{"checkout:", &Origin::checkout},
    std::pair{"version:", &Origin::version}, std::pair{"content:", &Origin::content}};

}  // namespace

// A URL that ends in = takes the name as a query's value.
std::string joined_url(const std::string& base, const std::string& name) {
  return replace_all(base + (base.ends_with("/") || base.ends_with("=") ? "" : "/") + name, " ", "%20");
}

std::string note_of(const std::string& file) {
  const std::size_t name = file.rfind('/') + 1;
  return file.substr(0, name) + ".origins/" + file.substr(name);
}

Origin Origin::of(const recipes::Source& source) {
  Origin origin;
  for (const auto& base : source.urls)
    origin.addresses.push_back(sha256_of_text(without_password(joined_url(base, source.download_filename))));
  if (const auto& git = source.git) {
    const std::string revision = join({git->commit, git->tag, git->folder}, " ");
    origin.addresses = {sha256_of_text(without_password(repository_url(*git)) + " " + revision)};
    origin.checkout =
        sha256_of_text(fmt::format("{}\n{} {}\n{}\n{}", revision, git->recursive, git->keeps_git_folder,
                                   join(git->submodules, " "), join(git->settings, " ")));
  }
  return origin;
}

Origin Origin::noted_for(const fs::path& file) { return from_note(read_value(note_of(file))); }

Origin Origin::from_note(const std::string& text) {
  static const Pattern entry("^([a-z]+:)?([0-9a-f]{64})$");
  Origin origin;
  for (const auto& line : split(text, "\n")) {
    const Strings found = entry.groups(line);
    if (found.empty()) continue;
    if (found[1].empty()) origin.addresses.push_back(found[2]);
    for (const auto& [label, field] : kLabelledFields) {
      if (found[1] == label) origin.*field = found[2];
    }
  }
  return origin;
}

std::string Origin::note() const {
  Strings lines = addresses;
  for (const auto& [label, field] : kLabelledFields) {
    if (!(this->*field).empty()) lines.push_back(label + this->*field);
  }
  return join(lines, "\n") + "\n";
}

std::string Origin::digest() const { return sha256_of_text(join(addresses, " ") + checkout + version); }

bool Origin::serves(const recipes::Source& source) const {
  if (addresses.empty() || (source.urls.empty() && !source.git)) return true;
  const Origin wanted = of(source);
  // With a checksum too: someone who changes the commit may forget to change that.
  if (source.git && !checkout.empty() && checkout != wanted.checkout) return false;
  if (!source.checksums.empty()) return true;
  // A URL that has not been tried goes before the one that answered, and may have another file.
  for (const auto& address : wanted.addresses) {
    if (!has(addresses, address)) return false;
    if (answered.empty() || address == answered) return true;
  }
  return false;
}

}  // namespace kiln::build
