#include "recipes/recipe/rule_names.hpp"

#include "recipes/recipe/shapes.hpp"

namespace kiln::recipes {
namespace {

using RuleKind = ExpressionType::Kind;

RuleKind kind_in_rules(Shape shape) {
  switch (shape) {
    case Shape::flag:
      return RuleKind::boolean;
    case Shape::count:
    case Shape::number:
      return RuleKind::number;
    case Shape::text:
    case Shape::size:
    case Shape::rounds:
      return RuleKind::text;
    case Shape::flag_or_text:
      return RuleKind::boolean_or_text;
    case Shape::texts:
    case Shape::list:
      return RuleKind::list;
    case Shape::text_map:
    case Shape::list_map:
    case Shape::mapping:
      return RuleKind::mapping;
    default:
      return RuleKind::unknown;
  }
}

ExpressionType version_type() {
  return {RuleKind::text, "a version is text; write at_least(version, '1.10') or version == '1.10'"};
}

ExpressionType text_among(const std::string& name, const Strings& values) {
  const auto admits = [=](const std::string& value) -> Result<> {
    if (has(values, value)) return {};
    return fail("{} is never '{}'; it is one of '{}'", name, printable(value, 40), join(values, "', '"));
  };
  return {.kind = RuleKind::text, .admits = admits};
}

template <Named Enum>
Strings every_name() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

// An .eb file may name any EB_ easyblock, so only one that is very near a known name is taken for a slip.
Result<> admit_easyblock(const std::string& name, Strings known) {
  const bool is_own = name.starts_with("EB_");
  if (is_own) {
    append(known, software_with_own_easyblocks());
    std::transform(known.begin(), known.end(), known.begin(), own_easyblock_of);
  } else {
    append(known, generic_easyblocks_of_easybuild());
  }
  if (has(known, name)) return {};
  const std::string hint = suggestion(name, known, is_own ? 1 + name.size() / 10 : 0);
  if (is_own && hint.empty()) return {};
  return fail("there is no easyblock '{}'{}", printable(name, 40), hint);
}

Result<> admit_name(const std::string& name) {
  if (!contains(name, "/")) return {};
  return fail("a name holds no '/'; write name == 'NAME' and version == 'VERSION'");
}

Result<ExpressionType> entry_of_toolchain(const std::string& key) {
  const auto admits = [](const std::string& name) -> Result<> {
    if (name == "system" || lower(name) != "system") return {};
    return fail("the system's toolchain is named 'system'");
  };
  if (key == "name") return ExpressionType{.kind = RuleKind::text, .admits = admits};
  if (key == "version") return version_type();
  return fail("write toolchain['name'] or toolchain['version']");
}

Result<ExpressionType> entry_of_toolchain_options(const std::string& key) {
  if (const auto option = named<ToolchainOption>(key))
    return ExpressionType{kind_in_rules(shape_of(*option))};
  if (is_easybuild_toolchain_option(key)) return ExpressionType{};
  return fail("there is no toolchain option '{}'{}", printable(key, 40),
              suggestion(key, every_name<ToolchainOption>()));
}

// So that `'--with-x' in configopts` holds for a recipe without that key too.
Value blank_of(Shape shape) {
  const RuleKind kind = kind_in_rules(shape);
  if (kind == RuleKind::mapping) return {.kind = Value::Kind::map};
  if (kind == RuleKind::list) return Value::list_of({});
  const bool is_text = (kind == RuleKind::text && shape != Shape::size) || kind == RuleKind::boolean_or_text;
  return is_text ? Value::of("") : Value();
}

// In a rule, text that is `plain` counts as a boolean if it is a word for one. This leaves that mark only
// where the shape allows it.
void mark_possible_booleans(Value& value, Shape shape) {
  if (!value.is_text()) return;
  const bool is_true_or_false = lower(value.text) == "true" || lower(value.text) == "false";
  if (value.plain && is_true_or_false) value.text = lower(value.text);
  if (shape == Shape::flag_or_text || shape == Shape::special) {
    value.plain = true;
  } else {
    value.plain = value.plain && (shape == Shape::text ? is_true_or_false : !parse_integer(value.text));
  }
}

Shape shape_of_entry(const Parameter& parameter, const Value& entry) {
  if (parameter.name == "options") return Shape::flag_or_text;
  if (parameter.name != "toolchainopts")
    return parameter.shape == Shape::mapping && entry.plain ? Shape::special : Shape::list;
  const auto option = named<ToolchainOption>(entry.key);
  return option ? shape_of(*option) : Shape::special;
}

void mark_entries(const Parameter& parameter, Value& value) {
  for (Value& entry : value.items) {
    mark_possible_booleans(entry, shape_of_entry(parameter, entry));
    mark_entries(parameter, entry);
  }
}

}  // namespace

const Strings& rule_variables() {
  static const Strings names = split("deps runtime_deps compiler mpi maths arch role");
  return names;
}

ExpressionType type_in_rules(const std::string& name, const std::vector<const Parameter*>& parameters,
                             const Strings& easyblocks) {
  if (name == "role") return text_among(name, {"", "component", "extension"});
  if (name == "arch")
    return text_among(name, split("x86_64 aarch64 ppc64le riscv64 ppc64 s390x loongarch64 i686 armv7l"));
  if (name == "compiler") return text_among(name, every_name<ToolchainKind::Compiler>());
  if (name == "mpi") return text_among(name, every_name<ToolchainKind::Mpi>());
  if (name == "maths") return text_among(name, every_name<ToolchainKind::Maths>());
  if (name == "version") return version_type();
  if (name == "easyblock")
    return {.kind = RuleKind::text,
            .admits = [&easyblocks](const std::string& one) { return admit_easyblock(one, easyblocks); }};
  if (name == "deps" || name == "runtime_deps")
    return {.kind = RuleKind::mapping, .entry = [](const std::string& software) -> Result<ExpressionType> {
              if (contains(software, "/")) return fail("write deps.get('NAME') == 'VERSION'");
              return version_type();
            }};
  if (has(Strings{"dependencies", "builddependencies", "hiddendependencies"}, name))
    return {RuleKind::list, "recipes spell dependencies in many ways; write 'NAME' in deps"};
  if (name == "name") return {.kind = RuleKind::text, .admits = admit_name};
  if (name == "toolchain")
    return {.kind = RuleKind::mapping,
            .advice = "write toolchain['name'] or toolchain['version']",
            .entry = entry_of_toolchain};
  if (name == "toolchainopts") return {.kind = RuleKind::mapping, .entry = entry_of_toolchain_options};
  if (parameters.empty()) return {};
  const Shape shape = parameters[0]->shape;
  if (shape == Shape::size) return {RuleKind::text, "a size is text like '4GiB', which has no order"};
  const bool all_agree = std::all_of(parameters.begin(), parameters.end(),
                                     [&](const Parameter* one) { return one->shape == shape; });
  return {.kind = all_agree ? kind_in_rules(shape) : RuleKind::unknown,
          .is_never_none = all_agree && !blank_of(shape).is_null()};
}

tl::expected<Value, Problem> value_in_rules(const Parameter& parameter, Value value) {
  const Shape shape = parameter.shape;
  if (value.is_null()) {
    value = blank_of(shape);
  } else if (const auto misfit = give_type(parameter, value)) {
    return tl::unexpected(*misfit);
  }
  if (shape == Shape::rounds) return Value::of(join(value.as_texts(), " "));
  if (kind_in_rules(shape) == RuleKind::list) value = Value::list_of(value.as_list());
  mark_possible_booleans(value, shape);
  mark_entries(parameter, value);
  return value;
}

}  // namespace kiln::recipes
