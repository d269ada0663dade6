#include "build/settings/layers.hpp"

#include "base/yaml.hpp"
#include "build/settings/options.hpp"

namespace kiln::build {
namespace {

// It has no values if the file leaves the key empty.
Result<Statement> statement_from(const Value& item) {
  const Option& option = option_named(item.key);
  const bool is_one_list = option.value == "LIST" || option.value == "NAME,VERSION";
  if (item.is_map() || (item.items.size() > 1 && !option.is_repeatable() && !is_one_list))
    return fail_with({{item.where, fmt::format("'{}' takes one value", item.key)}});
  for (const Value& one : item.items) {
    if (!one.is_scalar())
      return fail_with({{one.where, item.key == "rules"
                                        ? "'rules' takes the names of files here; put the rules in one"
                                        : fmt::format("each item of '{}' is one piece of text", item.key)}});
  }
  Strings values = item.as_texts();
  if (is_one_list && !values.empty()) values = {join(values, ",")};
  return Statement{values, Problem(item.where, item.key).describe()};
}

Result<> anchor_paths(const Option& option, const fs::path& folder, Statement& statement) {
  for (auto& value : statement.values) {
    const bool is_path = has(Strings{"DIR", "FILE", "PLACE"}, option.value) ||
                         (option.value == "PATH" && contains(value, "/")) ||
                         (option.value == "COMMAND" && (value.starts_with("./") || value.starts_with("../")));
    if (is_path && (value.starts_with("$") || contains(value, "/$")))
      return fail("{}: variables are not expanded; ~ stands for your home", statement.origin);
    if (is_path && !value.empty() && !value.starts_with("~") && !contains(value, "://") && value != "none")
      value = option.value == "COMMAND" ? shell_quote(absolute_path(folder)) + "/" + value
                                        : absolute_path(folder / value).string();
  }
  return {};
}

// An empty value drops those of weaker sources. Policies stay, so that nothing drops a `refuse`.
bool takes_back(const Option& option, const Statement& statement) {
  return has(statement.values, "") && option.field != Field(&Settings::rules);
}

// So that one more folder of recipes does not drop the site's own.
bool adds_to_weaker(const Option& option, const Statement& stronger) {
  return has(split(kRecipeOptions), option.name) && !takes_back(option, stronger);
}

// Takes a statement from a source that is weaker than all so far.
Result<> inherit(Settings& settings, const Option& option, Statement weaker) {
  const Statement* stronger = settings.statement_of(option.field);
  if (weaker.values.empty() || (stronger != nullptr && !adds_to_weaker(option, *stronger))) return {};
  if (stronger == nullptr) return settings.state(option.field, std::move(weaker));
  Statement both = *stronger;
  both.values.insert(option.last_wins() ? both.values.begin() : both.values.end(), weaker.values.begin(),
                     weaker.values.end());
  both.origin += " and " + weaker.origin;
  return settings.state(option.field, std::move(both));
}

// A site file's values rank after those of flags, and before all others.
Statement with_those_of_site(const Option& option, Statement all, const Statement& of_site) {
  if (takes_back(option, of_site)) {
    option.last_wins() ? all.values.erase(all.values.begin(), all.values.end() - all.flags)
                       : all.values.erase(all.values.begin() + all.flags, all.values.end());
  }
  const auto place = option.last_wins() ? all.values.end() - all.flags : all.values.begin() + all.flags;
  all.values.insert(place, of_site.values.begin(), of_site.values.end());
  all.origin += " and " + of_site.origin;
  return all;
}

// Where `sandbox` and `no-sandbox` are both true, only one stays. A flag goes before `of_site`, and that
// before all other places. Of equals, the sandbox wins.
void settle_sandbox(Settings& settings, const Value& of_site) {
  if (!settings.sandbox || !settings.no_sandbox) return;
  const auto rank = [&](const Field& field) {
    return std::pair{settings.is_flag(field),
                     !settings.is_flag(field) && !of_site[option_of(field).name].is_null()};
  };
  settings.forget(rank(&Settings::no_sandbox) > rank(&Settings::sandbox) ? &Settings::sandbox
                                                                         : &Settings::no_sandbox);
}

Result<> read_config(const fs::path& file, Settings& settings) {
  auto document = read_yaml(file);
  if (!document) return fail_with({document.error()});
  if (!document->is_map() && !document->is_null())
    return fail("{}:1: settings are 'name: value' lines", file.string());
  Strings known;
  for (const auto& option : all_options()) {
    if (option.kind == Option::Kind::setting) known.push_back(option.name);
  }
  for (auto& item : document->items) item.key = replace_all(item.key, "_", "-");
  Problems problems;
  check_keys(*document, known, problems);
  if (!problems.empty()) return fail_with(problems);
  for (const auto& item : document->items) {
    const Option& option = option_named(item.key);
    Statement statement = KILN_TRY(statement_from(item));
    KILN_TRY(anchor_paths(option, file.parent_path(), statement));
    KILN_TRY(inherit(settings, option, std::move(statement)));
  }
  return {};
}

}  // namespace

Paths config_files(const Settings& settings) {
  const auto folder = [&](const char* variable, const char* otherwise) {
    const std::string value = value_of(settings.environment, variable);
    return value.empty() ? otherwise : value;
  };
  Paths files{settings.expand(folder("XDG_CONFIG_HOME", "~/.config")) / "kiln/config.yaml"};
  for (const auto& dir : split(folder("XDG_CONFIG_DIRS", "/etc/xdg") + ":/etc", ":"))
    files.push_back(settings.expand(dir) / "kiln/config.yaml");
  return files;
}

Result<Strings> inherit_settings(Settings& settings) {
  // Who sets it counts on nothing being changed.
  if (parse_bool(value_of(settings.environment, "KILN_DRY_RUN")) == true && !settings.dry_run)
    return fail("KILN_DRY_RUN is no setting; unset it, and give --dry-run");
  for (const auto& option : all_options()) {
    const std::string value = value_of(settings.environment, option.variable());
    if (option.variable().empty() || value.empty()) continue;
    const Strings values =
        std::holds_alternative<Strings Settings::*>(option.field) ? split(value, ", ") : Strings{value};
    KILN_TRY(inherit(settings, option, {values, option.variable()}));
  }
  if (!settings.config.empty()) KILN_TRY(read_config(settings.config, settings));
  // Its policy must hold even where a flag names another.
  if (const std::string other = value_of(settings.environment, "KILN_CONFIG");
      !other.empty() && settings.expand(other) != settings.config)
    KILN_TRY(read_config(settings.expand(other), settings));
  Strings closed;
  for (const auto& file : config_files(settings)) {
    if (path_exists(file)) {
      KILN_TRY(read_config(file, settings));
    } else if (errno == EACCES && path_exists(file.parent_path())) {
      closed.push_back(unreadable_folder(file.parent_path()));
    } else if (std::error_code ignored; fs::is_symlink(file, ignored)) {
      return fail("{}: this link leads nowhere", file.string());
    }
  }
  settle_sandbox(settings, Value());
  return closed;
}

Result<> adopt_settings(Settings& settings, const Value& map, const fs::path& folder) {
  for (const auto& item : map.items) {
    const Option& option = option_named(item.key);
    Statement own = KILN_TRY(statement_from(item));
    if (own.values.empty()) continue;
    KILN_TRY(anchor_paths(option, folder, own));
    const Statement* other = settings.statement_of(option.field);
    if (other != nullptr && option.is_repeatable() && !(other->flags > 0 && takes_back(option, *other))) {
      KILN_TRY(settings.state(option.field, with_those_of_site(option, *other, own)));
    } else if (other == nullptr || other->flags == 0) {
      KILN_TRY(settings.state(option.field, std::move(own)));
    }
  }
  settle_sandbox(settings, map);
  return {};
}

}  // namespace kiln::build
