#include "contribute/author/first_recipe.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::contribute {
namespace {

// What a project's build files say of it.
struct Project {
  std::string name;
  std::string version;
  std::string description;
  std::string homepage;
  Value keys;
  std::vector<Value> checksums;  // besides the archive's
  Strings notes;

  void set(const std::string& key, const std::string& text) { keys.set(key, Value::of(text)); }
};

std::string first_group(const std::string& pattern, const std::string& text) {
  const Strings groups = Pattern(pattern).groups(text);
  return groups.empty() ? "" : groups[1];
}

std::string project_file(const fs::path& file) {
  return replace_all(read_file(file, 16 * kMiB).value_or(""), "\r", "");
}

// These two read only the plain `key = "text"` lines of TOML, which is all that is wanted of it.
std::string toml_table(const std::string& text, const std::string& name) {
  return first_group(R"((?ms)^\[)" + name + R"(\]\s*$(.*?)(?:^\[|\z))", text);
}
std::string toml_text(const std::string& table, const std::string& key) {
  return first_group(R"((?m)^\s*)" + key + R"(\s*=\s*["']([^"'\n]*))", table);
}

Value text_list(const Strings& texts) {
  Value list = Value::list_of({});
  for (const auto& text : texts) list.items.push_back(Value::of(text));
  return list;
}

// A library of headers alone installs neither bin nor lib.
void accept_headers(Project& project) {
  Value paths;
  paths.set("files", text_list({}));
  paths.set("dirs", Value::list_of({text_list({"bin", "lib", "lib64", "include"})}));
  project.keys.set("sanity_check_paths", paths);
  project.notes.emplace_back("name the files that it must install under sanity_check_paths");
}

Project from_table(const std::string& table) {
  return {toml_text(table, "name"), toml_text(table, "version"), toml_text(table, "description"),
          toml_text(table, "homepage")};
}

Project cargo_project(const fs::path& dir) {
  Project project = from_table(toml_table(project_file(dir / "Cargo.toml"), "package"));
  project.set("easyblock", "Cargo");
  Value crates = Value::list_of({});
  for (const auto& table : split(replace_all(project_file(dir / "Cargo.lock"), "[[package]]", "\f"), "\f")) {
    const std::string source = toml_text(table, "source");
    if (source.empty()) continue;
    Strings crate{toml_text(table, "name"), toml_text(table, "version")};
    if (const Strings git = Pattern(R"(^git\+([^?#]+)[^#]*#(\w+))").groups(source); !git.empty())
      append(crate, {git[1], git[2]});
    if (const std::string sum = toml_text(table, "checksum"); !sum.empty())
      project.checksums.emplace_back().set(crate[0] + "-" + crate[1] + ".tar.gz", Value::of(sum));
    crates.items.push_back(text_list(crate));
  }
  if (!crates.items.empty()) project.keys.set("crates", crates);
  if (!is_file(dir / "Cargo.lock"))
    project.notes.emplace_back("it has no Cargo.lock, so list its dependencies under crates");
  return project;
}

std::string module_to_import(const fs::path& dir, const std::string& name) {
  const std::string usual = lower(Pattern("[-.]").replace(name, "_"));
  Strings found;
  for (const char* glob : {"src/*/__init__.py", "lib/*/__init__.py", "*/__init__.py", "src/*.py", "*.py"}) {
    for (const auto& file : glob_paths(dir, glob)) {
      std::string module = file.stem() == "__init__" ? file.parent_path().filename() : file.stem();
      if (lower(module) == usual) return module;
      if (!Pattern("(_|test|doc|example|bench|script|tool|setup|conftest|noxfile|versioneer|ez_setup).*")
               .matches(module))
        found.push_back(module);
    }
  }
  return found.empty() ? usual : found[0];
}

Project python_project(const fs::path& dir) {
  const std::string settings = project_file(dir / "pyproject.toml");
  Project project = from_table(toml_table(settings, R"((?:project|tool\.poetry))"));
  const std::string metadata = project_file(dir / "PKG-INFO");
  const std::string script = project_file(dir / "setup.py");
  for (const auto& [field, header, argument] : {std::tuple{&project.name, "Name", "name"},
                                                {&project.version, "Version", "version"},
                                                {&project.description, "Summary", "description"},
                                                {&project.homepage, "Home-page", "url"}}) {
    if (field->empty()) *field = field_of(metadata, header, ':');
    if (field->empty()) *field = first_group(fmt::format(R"(\b{}\s*=\s*["']([^"'\n]*))", argument), script);
  }
  project.set("easyblock", "PythonPackage");
  Value options;
  options.set("modulename", Value::of(module_to_import(dir, project.name)));
  project.keys.set("options", options);
  if (const std::string backend = toml_text(settings, "build-backend");
      !backend.empty() && !backend.starts_with("setuptools"))
    project.notes.push_back(
        fmt::format("it builds with {}, which the Python or a build dependency must have", backend));
  Strings needs;
  for (const auto& line : split(metadata, "\n")) {
    if (line.starts_with("Requires-Dist:") && !contains(line, "extra"))
      needs.push_back(trim(line.substr(line.find(':') + 1)));
  }
  if (!needs.empty()) project.notes.push_back("it needs " + first_few(needs, 10));
  return project;
}

Project meson_project(const fs::path& dir) {
  const std::string text = project_file(dir / "meson.build");
  Project project{first_group(R"(\bproject\s*\(\s*'([^']+))", text),
                  first_group(R"(\bversion\s*:\s*'(\d[^']*))", text)};
  project.set("easyblock", "MesonNinja");
  accept_headers(project);
  return project;
}

Project cmake_project(const fs::path& dir) {
  const std::string call =
      first_group(R"((?is)(?:^|\n)\s*project\s*\((.*?)\))", project_file(dir / "CMakeLists.txt"));
  Project project{first_group(R"(^\s*"?([\w.+-]+))", call), first_group(R"(VERSION\s+"?(\d[\w.]*))", call),
                  first_group(R"re(DESCRIPTION\s+"([^"]*)")re", call),
                  first_group(R"re(HOMEPAGE_URL\s+"?([^"\s]*))re", call)};
  project.set("easyblock", "CMakeMake");
  accept_headers(project);
  return project;
}

Project autotools_project(const fs::path& dir) {
  const Strings stated = Pattern(R"(AC_INIT\(\s*\[?([\w.+-]+)\]?\s*,\s*\[?(\d[\w.+-]*))")
                             .groups(project_file(dir / "configure.ac"));
  Project project = stated.empty() ? Project{} : Project{stated[1], stated[2]};
  project.set("easyblock", "ConfigureMake");
  if (!is_file(dir / "configure")) project.set("preconfigopts", "autoreconf -fi && ");
  accept_headers(project);
  return project;
}

Result<Project> project_in(const fs::path& dir) {
  const auto has_file = [&](const char* name) { return is_file(dir / name); };
  // Projects in other languages keep a pyproject.toml for their tools, and a setup.py for their bindings.
  if (has_file("PKG-INFO") ||
      Pattern(R"((?m)^\[(project|tool\.poetry)\])").found_in(project_file(dir / "pyproject.toml")))
    return python_project(dir);
  if (has_file("configure")) return autotools_project(dir);
  if (has_file("CMakeLists.txt")) return cmake_project(dir);
  if (has_file("meson.build")) return meson_project(dir);
  if (has_file("configure.ac") || has_file("configure.in")) return autotools_project(dir);
  if (has_file("setup.py") || has_file("setup.cfg")) return python_project(dir);
  if (has_file("Cargo.toml")) return cargo_project(dir);
  return fail(
      "its top folder has no configure, configure.ac, CMakeLists.txt, meson.build, pyproject.toml, setup.py "
      "or Cargo.toml; write its recipe by hand, with MakeCp or Binary");
}

// The version as a whole, so that 1.2 is not found in 11.25.
std::string with_version_template(const std::string& text, const std::string& version) {
  return Pattern("(^|[^\\d.])\\Q" + version + "\\E($|[^\\d.]|\\.\\D)").replace(text, "\\1%(version)s\\2");
}

}  // namespace

std::pair<std::string, std::string> name_and_version_in(const std::string& filename) {
  static const Pattern ending(
      R"((?i)([._-](orig|src|source))?\.(tar(\.\w+)?|tgz|txz|tbz2?|tzst|zip|7z|crate)$)");
  static const Pattern form(R"(^(?:(.*)[-_][vV]?|[vV]?)(\d+(?:\.\d+)+.*)$)");
  static const Pattern plain(R"(^(.*?)[-_][vV]?(\d[\w.-]*)$)");
  const std::string stem = ending.replace(filename, "");
  Strings parts = form.groups(stem);
  if (parts.empty()) parts = plain.groups(stem);
  return parts.empty() ? std::pair{stem, std::string()} : std::pair{parts[1], parts[2]};
}

Result<FirstRecipe> first_recipe(const SourceArchive& archive) {
  const Project project = KILN_TRY(project_in(archive.unpacked));
  auto [name, version] = name_and_version_in(archive.filename);
  const auto [folder_name, folder_version] = name_and_version_in(archive.unpacked.filename());
  if (name.empty() || version.empty()) name = folder_version.empty() ? project.name : folder_name;
  if (version.empty()) version = project.version.empty() ? folder_version : project.version;
  if (name.empty()) name = project.name.empty() ? name_and_version_in(archive.filename).first : project.name;
  if (!recipes::module_part_fault(name).empty() || !recipes::module_part_fault(version).empty())
    return fail(
        "neither its name nor its build files say its name and version; call it like NAME-VERSION.tar.gz");

  Value keys;
  for (const auto& [key, text] :
       std::vector<std::pair<std::string, std::string>>{{"name", name},
                                                        {"version", version},
                                                        {"description", project.description},
                                                        {"homepage", project.homepage}}) {
    if (!text.empty() && !contains(text, "%(") && !contains(text, "${") && text != "UNKNOWN")
      keys.set(key, Value::of(printable(text)));
  }
  keys.set("easyblock", project.keys["easyblock"]);
  if (!archive.url.empty())
    keys.set("source_urls",
             text_list({archive.url.starts_with("file:") ? archive.url
                                                         : with_version_template(archive.url, version)}));
  // A name like v1.2.tar.gz says too little in a folder of sources.
  Value source = Value::of(with_version_template(archive.filename, version));
  if (!archive.url.empty() && !contains(lower(archive.filename), lower(name))) {
    Value renamed;
    renamed.set("filename", Value::of(name + "-" + source.text));
    renamed.set("download_filename", source);
    source = renamed;
  }
  keys.set("sources", Value::list_of({source}));
  Value checksums = text_list({archive.sha256});
  append(checksums.items, project.checksums);
  keys.set("checksums", checksums);
  for (const auto& key : project.keys.items) keys.set(key.key, key);
  return FirstRecipe{name, version, yaml_text(keys), project.notes};
}

}  // namespace kiln::contribute
