#include "store/verify/script_imports.hpp"

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

constexpr int kLacking = 42;

std::string file_of_perl_module(const std::string& name) { return replace_all(name, "::", "/") + ".pm"; }

}  // namespace

bool ScriptImport::is_in(const fs::path& tree) const {
  Strings globs;
  if (is_of_perl) {
    for (const auto& below : split("lib*/perl*/ lib*/perl*/*/ lib*/perl*/*/*/ lib*/perl*/*/*/*/ "
                                   "lib/*/perl/*/ share/perl*/ share/perl*/*/"))
      add_once(globs, below + file_of_perl_module(name));
  } else {
    globs = {"lib*/python*/*-packages/" + name, "lib*/python*/*-packages/" + name + ".*",
             "lib*/python*/*-packages/*.egg/" + name};
  }
  return std::ranges::any_of(globs, [&](const std::string& glob) { return !glob_paths(tree, glob).empty(); });
}

bool ScriptImport::is_lacking(const InstallView& install, const std::string& script,
                              Environment loaded) const {
  static const std::string in_python = fmt::format(
      "import sys\nif sys.path[0] == '': sys.path[0] = sys.argv[2]\nfrom importlib.util import find_spec\n"
      "sys.exit(0 if find_spec(sys.argv[1]) else {})",
      kLacking);
  static const std::string in_perl =
      fmt::format(R"(exit((grep {{ -f "$_/$ARGV[0]" }} @INC) ? 0 : {}))", kLacking);
  loaded["PYTHONDONTWRITEBYTECODE"] = "1";
  const Strings argv =
      is_of_perl ? Strings{"env", interpreter, "-e", in_perl, file_of_perl_module(name)}
                 : Strings{"env", interpreter, "-c", in_python, name, (install.dir / script).parent_path()};
  const auto answer = capture({.argv = argv,
                               .environment = loaded,
                               .working_dir = "/",
                               .timeout = Seconds(120),
                               .isolation = install.isolation});
  return answer && answer->outcome.exit_code == kLacking;
}

std::vector<ScriptImport> imports_of(const std::string& first_lines, const std::string& text) {
  static const Pattern chooses(
      R"(sys\.(path|modules|meta_path)|addsitedir|PYTHONPATH|os\.exec|activate_this|\blib\b.*;|@INC|%INC|PERL5LIB|^#!.* -I)");
  static const Pattern python_prose(R"re((?s)""".*?"""|'''.*?''')re");
  static const Pattern perl_prose(R"((?sm)^=\w.*?(^=cut|\z)|(^__(END|DATA)__|<<~?["'A-Z]).*)");
  static const Pattern python_import(R"(^(?:from\s+(\w+)[\w.]*\s+import\b|import\s+([\w., ]+)))");
  static const Pattern perl_import(R"(^use\s+([A-Z][\w:]*))");
  const std::string interpreter = interpreter_of(first_lines);
  const std::string program = fs::path(interpreter).filename();
  const bool is_of_perl = program.starts_with("perl");
  if ((!is_of_perl && !program.starts_with("python")) || chooses.found_in(first_lines) ||
      chooses.found_in(text))
    return {};
  std::vector<ScriptImport> imports;
  for (const auto& line : split((is_of_perl ? perl_prose : python_prose).replace(text, ""), "\n")) {
    const Strings found = (is_of_perl ? perl_import : python_import).groups(line);
    for (const auto& item : found.empty() ? found : split(is_of_perl ? found[1] : found[1] + found[2], ",")) {
      if (const Strings words = split(item, " ."); !words.empty())
        imports.push_back({words[0], interpreter, is_of_perl});
    }
  }
  return imports;
}

}  // namespace kiln::store
