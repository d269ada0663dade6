#include "build/testing/overwritten.hpp"

#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "store/contents/package.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {
namespace {

// As a RECORD has it: in the Base64 of URLs, without padding.
std::string digest_of(const fs::path& file) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  const std::string hex = sha256_of_file(file).value_or("") + "00";
  std::string digest;
  for (std::size_t at = 0; at + 3 <= hex.size(); at += 3) {
    const unsigned long bits = std::stoul(hex.substr(at, 3), nullptr, 16);
    digest += {kDigits[bits / 64], kDigits[bits % 64]};
  }
  return "sha256=" + digest.substr(0, 43);
}

struct Listing {
  std::string package;  // folded
  std::string digest;
};

// By a folder of packages, and a file of code below it.
std::map<std::pair<std::string, std::string>, std::vector<Listing>> listings_in(const store::Tree& tree) {
  std::map<std::pair<std::string, std::string>, std::vector<Listing>> listings;
  for (const auto& name : tree.names) {
    if (!name.ends_with(".dist-info/RECORD")) continue;
    const fs::path record = fs::path(name).parent_path();
    const std::string folder = record.parent_path();
    const std::string package = store::folded_name(store::name_in_archive(record));
    if (!folder.ends_with("-packages")) continue;
    for (const auto& line : split(read_value(tree.root / name), "\r\n")) {
      const Strings fields = split(line, ",");
      if (fields.size() == 3 && (fields[0].ends_with(".py") || fields[0].ends_with(".so")))
        listings[{folder, fields[0]}].push_back({package, fields[1]});
    }
  }
  return listings;
}

}  // namespace

probes::Finding judge_overwritten(const store::Tree& tree, const Strings& excused) {
  // Many sound packages share these, by accident or as a namespace.
  static const Pattern shared(R"(^(tests?|docs?|examples?|benchmarks?|scripts|\.\.)/|/__init__\.py$)");
  Strings faults;
  Strings doubts;
  for (const auto& [place, listings] : listings_in(tree)) {
    if (listings.size() < 2) continue;
    const std::string& file = place.second;
    const std::string digest = digest_of(tree.root / place.first / file);
    const auto last = std::find_if(listings.begin(), listings.end(),
                                   [&](const Listing& listing) { return listing.digest == digest; });
    if (last == listings.end()) continue;  // the recipe has edited it
    for (const Listing& lost : listings) {
      if (lost.digest == digest || store::is_excused(excused, lost.package)) continue;
      // A project may move a module between its own packages, as from jupyter to jupyter-core.
      const bool is_its_own = store::folded_name(file.substr(0, file.find_first_of("/."))) == lost.package &&
                              !last->package.starts_with(lost.package + "-");
      if (is_its_own || !shared.found_in(file))
        (is_its_own ? faults : doubts)
            .push_back(
                printable(fmt::format("{} has overwritten {} of {}", last->package, file, lost.package)));
    }
  }
  return store::finding_of("packages", "each with its own files", faults, doubts, "all",
                           "install last the one whose files should stay, or leave one out; or add the "
                           "overwritten package to the recipe's `excused`");
}

}  // namespace kiln::build
