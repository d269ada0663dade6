#include "recipes/recipe/templates.hpp"

#include <functional>

#include "base/pattern.hpp"
#include "base/shell_text.hpp"

namespace kiln::recipes {
namespace {

const Strings kPathTemplates{"installdir", "builddir", "start_dir", "python"};

// EasyBuild 5 has a second spelling for most templates.
std::string usual_name(const std::string& name) {
  static const StringMap spellings = [] {
    StringMap all{{"build_dir", "builddir"},
                  {"install_dir", "installdir"},
                  {"name_lower", "namelower"},
                  {"name_letter", "nameletter"},
                  {"name_letter_lower", "nameletterlower"},
                  {"toolchain_ver", "toolchain_version"},
                  {"version_prefix", "versionprefix"},
                  {"version_suffix", "versionsuffix"},
                  {"cuda_cc_comma_sep", "cuda_compute_capabilities"}};
    for (const std::string part : {"maj", "min", "patch", "maj_min", "min_patch", "maj_min_patch"})
      all["ver_" + part] = "version_" + replace_all(replace_all(part, "maj", "major"), "min", "minor");
    for (const std::string stem : {"cuda", "java", "perl", "py", "r"}) {
      for (const std::string rest : {"_ver", "_maj_ver", "_short_ver"})
        all[stem + rest] = stem + replace_all(rest, "_", "");
    }
    return all;
  }();
  const auto found = spellings.find(name);
  return found == spellings.end() ? name : found->second;
}

// `replace` gets the name and the text so far, and returns the value, or nothing to leave the template there.
// "%%(" is never a template.
using Replacer = std::function<std::optional<std::string>(const std::string&, const std::string&)>;
std::string substitute(const std::string& text, const Replacer& replace) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find("%(", at)) != text.npos; at += 2) {
    std::size_t end = at + 2;
    while (std::isalnum(static_cast<unsigned char>(text[end])) || text[end] == '_') ++end;
    if (text.compare(end, 2, ")s") != 0 || (at > 0 && text[at - 1] == '%')) continue;
    result.append(text, done, at - done);
    const auto value = replace(usual_name(text.substr(at + 2, end - at - 2)), result);
    result += value.value_or("");
    done = value ? end + 2 : at;
  }
  return result.append(text, done);
}

}  // namespace

StringMap early_templates(const Value& keys, std::string_view version_separators) {
  const std::string& name = keys["name"].text;
  const std::string& version = keys["version"].text;
  const auto stated = [&](const Value& value, const std::string& otherwise) {
    return value.is_text() ? value.text : otherwise;
  };
  StringMap templates{{"name", name},
                      {"namelower", lower(name)},
                      {"nameletter", name.substr(0, 1)},
                      {"nameletterlower", lower(name.substr(0, 1))},
                      {"version", version},
                      {"versionprefix", keys["versionprefix"].text},
                      {"versionsuffix", keys["versionsuffix"].text},
                      {"github_account", stated(keys["github_account"], lower(name))},
                      {"bitbucket_account", stated(keys["bitbucket_account"], lower(name))},
                      {"toolchain_name", stated(keys["toolchain"]["name"], "system")},
                      {"toolchain_version", stated(keys["toolchain"]["version"], "system")}};
  const Strings parts = split(version, version_separators);
  if (!parts.empty()) templates["version_major"] = parts[0];
  if (parts.size() > 1) {
    templates["version_minor"] = parts[1];
    templates["version_major_minor"] = parts[0] + "." + parts[1];
  }
  if (parts.size() > 2) {
    templates["version_patch"] = parts[2];
    templates["version_minor_patch"] = parts[1] + "." + parts[2];
    templates["version_major_minor_patch"] = parts[0] + "." + parts[1] + "." + parts[2];
  }
  return templates;
}

void add_dependency_templates(const std::string& name, const std::string& version, StringMap& templates) {
  static const StringMap stems{{"CUDA", "cuda"}, {"CUDAcore", "cuda"}, {"Java", "java"},
                               {"Perl", "perl"}, {"Python", "py"},     {"R", "r"}};
  const std::string stem = value_of(stems, name);
  if (stem.empty()) return;
  const Strings parts = split(version, ".");
  if (parts.empty()) return;
  templates[stem + "ver"] = version;
  templates[stem + "majver"] = parts[0];
  templates[stem + "shortver"] = parts.size() > 1 ? parts[0] + "." + parts[1] : parts[0];
  if (parts.size() > 1) templates[stem + "minver"] = parts[1];
}

bool is_compute_capability(const std::string& text) {
  static const Pattern form(R"(\d{1,2}\.\d[af]?)");
  return form.matches(text);
}

StringMap cuda_templates(const Strings& compute_capabilities) {
  if (compute_capabilities.empty()) return {};
  const auto listed = [&](const char* prefix, const char* point, const char* separator) {
    Strings words;
    for (const auto& capability : compute_capabilities)
      words.push_back(prefix + replace_all(capability, ".", point));
    return join(words, separator);
  };
  return {{"cuda_compute_capabilities", listed("", ".", ",")},  {"cuda_cc_space_sep", listed("", ".", " ")},
          {"cuda_cc_semicolon_sep", listed("", ".", ";")},      {"cuda_cc_cmake", listed("", "", ";")},
          {"cuda_cc_space_sep_no_period", listed("", "", " ")}, {"cuda_cc_nvhpc", listed("cc", "", ",")},
          {"cuda_int_comma_sep", listed("", "", ",")},          {"cuda_int_space_sep", listed("", "", " ")},
          {"cuda_int_semicolon_sep", listed("", "", ";")},      {"cuda_sm_comma_sep", listed("sm_", "", ",")},
          {"cuda_sm_space_sep", listed("sm_", "", " ")}};
}

void resolve_early(Value& value, const StringMap& templates, const UnknownTemplate& unknown) {
  for (auto& item : value.items) resolve_early(item, templates, unknown);
  const Replacer replace = [&](const std::string& name,
                               const std::string& so_far) -> std::optional<std::string> {
    if (std::ssize(so_far) > 4 * kMiB) return "";  // past what any command can take; do not let it multiply
    if (const auto found = templates.find(name); found != templates.end()) return found->second;
    if (!has(late_template_names(), name)) unknown(value.where, name);
    return std::nullopt;
  };
  for (std::string* text : {&value.key, &value.text}) {
    // A value may hold templates itself, as a versionsuffix often does.
    for (int pass = 0; pass < 3 && contains(*text, "%("); ++pass) {
      if (std::exchange(*text, substitute(*text, replace)) == *text) break;
    }
  }
}

std::string template_suggestion(const std::string& name, const StringMap& templates) {
  for (const std::string software : {"CUDA", "Java", "Perl", "R"}) {
    StringMap its;
    add_dependency_templates(software, "1.0", its);
    if (its.contains(name))
      return fmt::format("; it needs a dependency on {} that states its version", software);
  }
  Strings known = late_template_names();
  for (const auto& entry : templates) known.push_back(entry.first);
  return suggestion(name, known);
}

Result<std::string> resolve_late(const std::string& text, const StringMap& templates, Quoting quoting) {
  std::string unknown;
  std::string result = substitute(text, [&](const std::string& name, const std::string& before) {
    if (!templates.contains(name)) unknown = name;
    const std::string value = value_of(templates, name);
    return quoting == Quoting::shell && has(kPathTemplates, name) ? quoted_after(before, value) : value;
  });
  if (!unknown.empty()) return fail("the template %({})s has no value in this build", unknown);
  return replace_all(result, "%%(", "%(");
}

Strings templates_in(const std::string& text) {
  Strings names;
  substitute(text, [&](const std::string& name, const std::string& /*before*/) {
    add_once(names, name);
    return std::nullopt;
  });
  return names;
}

bool holds_template(const Value& value, const std::string& prefix) {
  return contains(value.text, "%(" + prefix) ||
         std::any_of(value.items.begin(), value.items.end(),
                     [&](const Value& item) { return holds_template(item, prefix); });
}

const Strings& late_template_names() {
  static const Strings names = [] {
    Strings all = kPathTemplates;
    StringMap others = cuda_templates({"8.0"});
    add_dependency_templates("Python", "3.0", others);
    for (const auto& entry : others) all.push_back(entry.first);
    append(all, {"parallel", "arch", "sysroot", "rpath_enabled", "mpi_cmd_prefix", "module_name", "source",
                 "target", "opts", "preopts", "round"});
    return all;
  }();
  return names;
}

}  // namespace kiln::recipes
