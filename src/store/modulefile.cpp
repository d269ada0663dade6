#include "store/modulefile.hpp"

#include <kainjow/mustache.hpp>

#include "base/installation.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"

namespace kiln::store {
namespace {

// What programs search while one of these is unset, and what a module must therefore start from. An empty
// entry says "and the usual places". The unloading of the last module unsets it again.
const StringMap kDefaultPaths{{"XDG_DATA_DIRS", "/usr/local/share:/usr/share"},
                              {"XDG_CONFIG_DIRS", "/etc/xdg"},
                              {"CLASSPATH", "."},
                              {"MANPATH", ":"},
                              {"INFOPATH", ":"},
                              {"TEXINPUTS", ":"},
                              {"BIBINPUTS", ":"},
                              {"BSTINPUTS", ":"},
                              {"JULIA_DEPOT_PATH", ":"},
                              {"JULIA_LOAD_PATH", ":"},
                              {"TERMINFO_DIRS", ":"}};

std::string default_path(const ModuleSpec& spec, const std::string& variable) {
  return value_of(spec.defaults.contains(variable) ? spec.defaults : kDefaultPaths, variable);
}

// The inside of a double-quoted string.
std::string escape_for(ModuleSyntax syntax, const std::string& text) {
  const std::string_view special = syntax == ModuleSyntax::lua ? "\\\"" : "\\\"$[]{}";
  std::string escaped;
  for (const char c : text) {
    if (c == '\n') {
      escaped += "\\n";
    } else if (c >= 0 && c < ' ') {
      escaped +=
          syntax == ModuleSyntax::lua ? fmt::format("\\{:03d}", int{c}) : fmt::format("\\{:03o}", int{c});
    } else {
      escaped.append(has(special, c) ? "\\" : "") += c;
    }
  }
  return escaped;
}

// Text and the names of variables in turn, starting and ending with text.
Strings split_at_variables(std::string text) {
  static const Pattern reference(R"((?s)^(.*?)\$(?:(\w+)|\{(\w+)\})(.*))");
  Strings pieces;
  for (Strings found; !(found = reference.groups(text)).empty(); text = found[4])
    append(pieces, {found[1], found[2] + found[3]});
  pieces.push_back(text);
  return pieces;
}

// The inside of a double-quoted string that looks its variables up. An unset one is empty.
std::string with_lookups(ModuleSyntax syntax, const std::string& value) {
  const Strings pieces = split_at_variables(value);
  std::string text;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    text += i % 2 == 0                    ? escape_for(syntax, pieces[i])
            : syntax == ModuleSyntax::lua ? fmt::format(R"(" .. (os.getenv("{}") or "") .. ")", pieces[i])
                                          : fmt::format("[lindex [array get ::env {}] 1]", pieces[i]);
  }
  return text;
}

}  // namespace

KILN_JSON(ModuleSpec, name, version, description, homepage, category, load_message, more_help, alias_of,
          dependencies, variables, derived_variables, paths, separators, appended, aliases, whatis,
          unload_message, root, lua_footer, tcl_footer, defaults, extensions)

void ModuleSpec::apply_to(Environment& environment) const {
  for (const auto& [variable, dirs] : paths) {
    if (dirs.empty()) continue;
    const std::string usual = default_path(*this, variable);
    if (environment[variable].empty()) environment[variable] = usual;
    for (const auto& dir : dirs) {
      std::string& value = environment[variable];
      const std::string separator = separators.contains(variable) ? separators.at(variable) : ":";
      if (separator == ":" && !has(appended, variable)) {
        prepend_path(environment, variable, dir);
      } else if (!contains(separator + value + separator, separator + dir + separator)) {
        value = value.empty()
                    ? dir
                    : join(has(appended, variable) ? Strings{value, dir} : Strings{dir, value}, separator);
      }
    }
    if (usual == ":") environment[variable] += usual;
  }
  for (const auto& [variable, value] : variables) environment[variable] = value;
  for (const auto& [variable, value] : derived_variables) {
    Strings pieces = split_at_variables(value);
    for (std::size_t i = 1; i < pieces.size(); i += 2) pieces[i] = value_of(environment, pieces[i]);
    environment[variable] = join(pieces, "");
  }
}

Result<std::string> render_module(const ModuleSpec& spec, ModuleSyntax syntax) {
  using Data = kainjow::mustache::data;
  Data dependencies(Data::type::list);
  Data variables(Data::type::list);
  Data paths(Data::type::list);
  Data defaults(Data::type::list);
  for (const auto& module : spec.dependencies) dependencies.push_back(Data("module", module));
  const auto add = [&](Data& list, const std::string& variable, const std::string& value) -> Result<> {
    if (contains(value, "\n"))
      return fail("the value of {} holds a newline, which a module cannot set safely", variable);
    Data entry("variable", variable);
    entry.set("value", value);
    entry.set("end", has(spec.appended, variable) ? "append" : "prepend");
    entry.set("has_separator", Data(spec.separators.contains(variable)));
    entry.set("separator", value_of(spec.separators, variable));
    list.push_back(entry);
    return {};
  };
  for (const auto& [variable, value] : spec.variables) KILN_TRY(add(variables, variable, value));
  Data aliases(Data::type::list);
  for (const auto& [name, value] : spec.aliases) KILN_TRY(add(aliases, name, value));
  Data whatis(Data::type::list);
  for (const auto& line : spec.whatis) whatis.push_back(Data("line", line));
  Data derived(Data::type::list);
  for (const auto& [variable, value] : spec.derived_variables)
    KILN_TRY(add(derived, variable, with_lookups(syntax, value)));
  for (const auto& [variable, dirs] : spec.paths) {
    for (const auto& dir : dirs) KILN_TRY(add(paths, variable, dir));
    if (const std::string usual = default_path(spec, variable); !dirs.empty() && !usual.empty())
      KILN_TRY(add(defaults, variable, usual));
  }
  Data data;
  for (const auto& [key, text] : StringMap{{"name", spec.name},
                                           {"version", spec.version},
                                           {"description", spec.description},
                                           {"homepage", spec.homepage},
                                           {"category", spec.category},
                                           {"more_help", spec.more_help},
                                           {"load_message", spec.load_message},
                                           {"unload_message", spec.unload_message},
                                           {"root", spec.root},
                                           {"extensions", join(spec.extensions, ",")},
                                           {"footer", footer_in(syntax, spec)}}) {
    data.set(key, text);
    data.set("has_" + key, Data(!text.empty()));
  }
  data.set("dependencies", dependencies);
  data.set("variables", variables);
  data.set("derived_variables", derived);
  data.set("paths", paths);
  data.set("aliases", aliases);
  data.set("whatis", whatis);
  data.set("defaults", defaults);

  const fs::path file = data_path(syntax == ModuleSyntax::lua ? "modulefiles/module.lua.mustache"
                                                              : "modulefiles/module.tcl.mustache");
  kainjow::mustache::mustache layout(KILN_TRY(read_file(file)));
  layout.set_custom_escape([syntax](const std::string& text) { return escape_for(syntax, text); });
  std::string text = layout.render(data);
  if (!layout.is_valid()) return fail("{}: {}", file.string(), layout.error_message());
  return text;
}

}  // namespace kiln::store
