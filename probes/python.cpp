#include "probes/python.hpp"

namespace kiln::probes {
namespace {

Result<PythonFacts> ask_python(const Host& host, const fs::path& program) {
  // -I: PYTHONPATH and the user's own site folder will not be there during a build either.
  const std::string script =
      "import sys, sysconfig\n"
      "print(sys.executable, sys.version.split()[0], sys.prefix, sysconfig.get_path('include'),\n"
      "      sys.prefix + '/include', *sys.path, sep='\\n')";
  const Strings lines = split_lines(KILN_TRY(output_of({.argv = {program, "-I", "-c", script},
                                                        .environment = host.environment,
                                                        .timeout = host.deadline * 3})));
  if (lines.size() < 4) return fail("{} is not a Python 3", program.string());
  return PythonFacts{lines[0], lines[1], lines[2] == "/usr", {lines.begin() + 3, lines.end()}};
}

// Another machine's Python cannot be run, so its files speak for it.
PythonFacts python_in_root(const Host& host) {
  if (glob_paths(host.root, "usr/bin/python3*").empty()) return {};
  PythonFacts python{.path = "/usr/bin/python3", .system = true};
  for (const char* glob : {"usr/lib*/python3*/*-packages", "usr/local/lib*/python3*/*-packages",
                           "usr/include/python3*", "usr/include"}) {
    for (const auto& dir : glob_paths(host.root, glob))
      python.import_path.push_back("/" / dir.lexically_relative(host.root));
  }
  return python;
}

}  // namespace

std::string find_python_file(const Host& host, const PythonFacts& python, const std::string& file) {
  for (const fs::path dir : python.import_path) {
    for (const auto& alternative : split(file, "|")) {
      if (path_exists(host.at(dir / alternative))) return dir / alternative;
    }
  }
  return {};
}

Result<PythonFacts> choose_python(const Host& host, const std::string& named, const Strings& files) {
  if (host.root != "/") return python_in_root(host);
  const std::string search_path = value_of(host.environment, "PATH");
  if (!named.empty()) {
    const fs::path program = find_program(is_dir(named) ? named + "/bin/python3" : named, search_path);
    if (program.empty()) return fail("--python: {} is not a program", named);
    return ask_python(host, program);
  }
  Strings dirs;
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (host.environment.contains(name)) dirs.push_back(host.environment.at(name) + "/bin");
  }
  dirs.emplace_back("/usr/bin");
  for (const auto& dir : split(search_path, ":")) add_once(dirs, dir);

  PythonFacts first;
  for (const auto& dir : dirs) {
    if (!is_program(dir + "/python3")) continue;
    auto python = ask_python(host, dir + "/python3");
    if (!python) continue;
    const auto present = [&](const std::string& file) {
      return !find_python_file(host, *python, file).empty();
    };
    if (std::all_of(files.begin(), files.end(), present)) return python;
    if (first.path.empty()) first = *python;
  }
  return first;
}

}  // namespace kiln::probes
