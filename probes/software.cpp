#include "probes/software.hpp"

#include "probes/packages.hpp"
#include "probes/python.hpp"

namespace kiln::probes {
namespace {

// The folders that the system's compiler and linker search by themselves.
Strings system_folders(const std::string& kind) {
  if (kind == "header") return {"usr/include", "usr/include/*-linux-gnu*", "usr/local/include"};
  return {"usr/lib64",        "usr/lib/*-linux-gnu*", "usr/lib",      "lib64",
          "lib/*-linux-gnu*", "usr/local/lib64",      "usr/local/lib"};
}

std::string locate(const Host& host, const SoftwareQuery& query, const PythonFacts& python,
                   const std::string& key) {
  const std::string kind = key.substr(0, key.find(':'));
  const std::string name = key.substr(kind.size() + 1);
  if (kind == "python") return find_python_file(host, python, name);
  if (kind == "program" && host.root == "/") return find_program(name, query.search_path);
  for (const auto& dir : kind == "program" ? split(query.search_path, ":") : system_folders(kind)) {
    for (const auto& path : glob_paths(host.root, fs::path(dir).relative_path() / name)) {
      // In a copy of another machine, an absolute link points nowhere and is still an installed file.
      if (host.root != "/" || path_exists(path)) return "/" / path.lexically_relative(host.root);
    }
  }
  return {};
}

}  // namespace

Result<SoftwareFacts> probe_software(const Host& host, const SoftwareQuery& query) {
  SoftwareFacts software;
  if (query.packages) read_packages(host, software);
  Strings python_files;
  for (const auto& key : query.files) {
    if (key.starts_with("python:")) python_files.push_back(key.substr(key.find(':') + 1));
  }
  if (query.python || !python_files.empty()) {
    software.python = KILN_TRY(choose_python(host, query.named_python, python_files));
  }
  for (const auto& key : query.files) software.files[key] = locate(host, query, software.python, key);
  return software;
}

}  // namespace kiln::probes
