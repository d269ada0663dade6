#include "recipes/easyblock/action.hpp"

#include "base/json.hpp"

namespace kiln::recipes {
namespace action {
namespace {

std::string as_shell(const Run& run) { return run.script; }
std::string as_shell(const Copy& copy) {
  return shell_join({"cp", copy.keeps_links ? "-aT" : "-aLT", copy.from, copy.to});
}
std::string as_shell(const CopyContents& copy) {
  return shell_join({"cp", copy.keeps_links ? "-a" : "-aL", copy.from / ".", copy.to});
}
std::string as_shell(const MakeFolder& make) { return shell_join({"mkdir", "-p", make.dir}); }
std::string as_shell(const Remove& remove) { return shell_join({"rm", "-rf", remove.path}); }
std::string as_shell(const Link& link) { return shell_join({"ln", "-s", link.target, link.path}); }
std::string as_shell(const WriteScript& write) { return "# write " + write.file.string(); }
std::string as_shell(const FixShebangs& fix) {
  return fmt::format("# start {} with env {}", join(fix.wildcards, " "), fix.language);
}
std::string as_shell(const OpenToReaders& /*open*/) { return "# let everyone read the install"; }
std::string as_shell(const Provide& /*provide*/) { return "# add to the module"; }
std::string as_shell(const Tell& tell) { return shell_join({"echo", tell.text}); }
std::string as_shell(const Warn& warn) { return "# warn of " + warn.name; }
std::string as_shell(const Stop& stop) { return "# fail: " + stop.fault.summary; }
std::string as_shell(const Later& later) { return "# " + later.purpose; }

}  // namespace
}  // namespace action

KILN_JSON(Adopted, version, vars, paths)

std::string describe(const Action& what) {
  return std::visit([](const auto& one) { return action::as_shell(one); }, what.choice());
}

std::vector<fs::path> unpacked_entries(const fs::path& dir) {
  auto entries = list_dir(dir);
  std::erase_if(entries, [](const fs::path& entry) {
    const std::string name = entry.filename();
    return name.starts_with(".kiln-") || name == ".extensions" || name == "__MACOSX" ||
           name == kCratesFolder || path_exists(entry / kExtensionMark);
  });
  return entries;
}

}  // namespace kiln::recipes
