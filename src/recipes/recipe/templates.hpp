#pragma once

// %(name)s templates. Early ones come from the recipe and are resolved when it is read; late ones, such as
// installdir, are known only in a build.

#include <functional>

#include "base/value.hpp"

namespace kiln::recipes {

// From the name, the version and the like.
StringMap early_templates(const Value& keys, std::string_view version_separators);
// pyver, cudashortver and the like, from one dependency.
void add_dependency_templates(const std::string& name, const std::string& version, StringMap& templates);
bool is_compute_capability(const std::string& text);
StringMap cuda_templates(const Strings& compute_capabilities);

// In every piece of text below `value`. A name that is neither in `templates` nor late stays, and is
// reported.
using UnknownTemplate = std::function<void(const Position& where, const std::string& name)>;
void resolve_early(Value& value, const StringMap& templates, const UnknownTemplate& unknown);
std::string template_suggestion(const std::string& name, const StringMap& templates);

// Those that only a build has a value for.
const Strings& late_template_names();
// In a shell command, paths are quoted to suit the place where they stand.
enum class Quoting { none, shell };
Result<std::string> resolve_late(const std::string& text, const StringMap& templates, Quoting quoting);

Strings templates_in(const std::string& text);
// Whether any text below `value` holds a template whose name starts with `prefix`.
bool holds_template(const Value& value, const std::string& prefix);

}  // namespace kiln::recipes
