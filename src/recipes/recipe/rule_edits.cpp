#include "recipes/recipe/rule_edits.hpp"

#include "base/pattern.hpp"
#include "base/shell_text.hpp"
#include "recipes/recipe/before_command.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/lost_inputs.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

// Text before a step's command may end in something for that command: variables, as `cd src && CC=gcc` does,
// a pipe into it, or an `echo` that skips it. This is where that starts; npos if there is none.
std::size_t start_of_lead_in(const std::string& text) {
  static const Pattern lead_in(R"(\s*((env\s+)?\w+=.*|echo|true)\s*)");
  if (const std::size_t last = text.find_last_not_of(' ');
      last != text.npos && last > 0 && text[last] == '|' && text[last - 1] != '|')
    return start_of_last_statement(text.substr(0, last));
  const std::size_t start = start_of_last_statement(text);
  return lead_in.matches(text.substr(start)) ? start : text.npos;
}

// Whole commands that come after it must not take it away.
void keep_lead_in_last(std::string& first, std::string& second) {
  const std::size_t tail = start_of_lead_in(first);
  const std::size_t commands = start_of_last_command(second);
  if (commands == 0 || end_of_first_command(trim(second)) == 0 || tail == first.npos) return;
  second = trim(second.substr(0, commands) + " " + trim(first.substr(tail)) + second.substr(commands));
  first.erase(tail);
}

// The shell text before a command may end in anything, so a blank goes between.
Value joined_texts(const Value& current, Edit edit, const Value& given, Shape shape) {
  std::string first = edit == Edit::add ? current.text : given.text;
  // A YAML block ends with a newline, which would cut the command of a step in two.
  if (shape == Shape::rounds) first.erase(first.find_last_not_of('\n') + 1);
  std::string second = edit == Edit::add ? given.text : current.text;
  if (shape == Shape::rounds && current.key.starts_with("pre")) keep_lead_in_last(first, second);
  const bool needs_blank = !first.empty() && !second.empty() && !first.ends_with('\n');
  return Value::of(first + (needs_blank ? " " : "") + second,
                   current.is_null() ? given.where : current.where);
}

Result<Value> joined_rounds(const Value& current, Edit edit, const Value& given) {
  if (!current.is_list() && !given.is_list()) return joined_texts(current, edit, given, Shape::rounds);
  if (current.is_list() && given.is_list() && current.items.size() != given.items.size()) {
    return fail("the recipe has {} and the rule {}", counted(current.items.size(), "build"),
                given.items.size());
  }
  Value rounds = Value::list_of({}, given.where);
  for (std::size_t i = 0; i < std::max(current.items.size(), given.items.size()); ++i) {
    Value round = current.is_list() ? current.items[i] : current;
    round.key = current.key;
    rounds.items.push_back(
        joined_texts(round, edit, given.is_list() ? given.items[i] : given, Shape::rounds));
  }
  return rounds.items.size() == 1 ? rounds.items[0] : rounds;
}

std::string without_words(const std::string& whole, const std::string& words) {
  const auto is_quote = [](char c) { return c == '"' || c == '\''; };
  const auto ends_word = [&](char c) { return std::isspace(c) != 0 || is_quote(c); };
  std::string text = " " + whole + " ";
  for (std::size_t at = 1; !words.empty() && (at = text.find(words, at)) != text.npos;) {
    const char before = text[at - 1];
    const char after = text[at + words.size()];
    if (!ends_word(before) || !ends_word(after)) {
      ++at;
    } else if (is_quote(before) && after == before && std::isspace(text[at - 2]) != 0) {
      text.erase(--at, words.size() + 2);  // empty quotes would be an argument
    } else if (is_quote(after) || (after == '\n' && before != '\n')) {
      text.erase(at, words.size());
    } else {
      text.erase(at, words.size() + 1);
    }
  }
  return trim(text);
}

// A short name stands for every toolchain and suffix. A full one has the toolchain that an entry may leave
// out.
bool names_dependency(const std::string& name, const std::string& entry, const std::string& suffix) {
  if (entry.starts_with(name + (contains(name, "/") ? "-" : "/"))) return true;
  if (!name.starts_with(entry) || !name.substr(entry.size()).ends_with(suffix)) return false;
  const std::string label = name.substr(entry.size(), name.size() - entry.size() - suffix.size());
  static const Pattern form(R"(-(.+?)-(\d[^-]*)(-CUDA-[^-]+)?)");
  const Strings parts = form.matches(label) ? form.groups(label) : Strings{};
  if (parts.empty()) return label.empty();
  const ToolchainKind& kind = toolchain_kind({parts[1], parts[2]});
  return !kind.name.empty() && (parts[3].empty() || kind.compiler == ToolchainKind::Compiler::nvidia);
}

// Whole words of text, the entries of a list that start with one of the names, or the keys of a mapping.
Value without(Value current, const Strings& unwanted, Shape shape) {
  if (current.is_text() && (shape == Shape::text || shape == Shape::flag_or_text || shape == Shape::rounds)) {
    for (const auto& words : unwanted) {
      current.text = without_words(current.text, words);
      // The shell makes the same word of --with="a".
      const std::size_t value = words.find('=') + 1;
      for (const char* quote : {"\"", "'"}) {
        if (value > 0)
          current.text =
              without_words(current.text, words.substr(0, value) + quote + words.substr(value) + quote);
      }
    }
    return current;
  }
  if (shape == Shape::rounds) {
    for (Value& round : current.items) round = without(round, unwanted, shape);
    return current;
  }
  const bool has_modules = current.key.ends_with("dependencies") && current.key != "osdependencies";
  if (current.is_text()) current = Value::list_of({current}, current.where);
  std::erase_if(current.items, [&](const Value& item) {
    if (current.is_map()) return has(unwanted, item.key);
    const std::string& text = item.is_map()        ? item[item["name"].is_null() ? "filename" : "name"].text
                              : item.items.empty() ? item.text
                                                   : item.items[0].text;
    const Value& version = item.items.size() > 1 && item.is_list() ? item.items[1] : item["version"];
    const std::string module = version.is_scalar() ? text + "/" + version.text : text;
    const Value& suffix = item.items.size() > 2 && item.is_list() ? item.items[2] : item["versionsuffix"];
    return std::any_of(unwanted.begin(), unwanted.end(), [&](const std::string& name) {
      return name == text || name == module || (has_modules && names_dependency(name, module, suffix.text));
    });
  });
  return current;
}

void expand_braces(const std::string& path, const Position& where, std::vector<Value>& into) {
  const std::size_t open = path.find('{');
  const std::size_t close = path.find('}', open);
  if (close == path.npos || into.size() > 10'000) return into.push_back(Value::of(path, where));
  for (std::size_t start = open + 1, end = 0; start <= close; start = end + 1) {
    end = std::min(path.find(',', start), close);
    expand_braces(path.substr(0, open) + trim(path.substr(start, end - start)) + path.substr(close + 1),
                  where, into);
  }
}

// A site's option is meant for the step's own command, and not for a comment or a command after that.
void add_option(Value& options, const std::string& more) {
  for (Value& round : options.items) add_option(round, more);
  if (!options.is_text()) return;
  const std::string text = without_comments(options.text);
  const std::size_t end = end_of_first_command(more) < more.size() ? text.size() : end_of_first_command(text);
  std::string first = text.substr(0, end);
  first.erase(first.find_last_not_of('\n') + 1);
  options.text = first + (first.empty() || more.empty() ? "" : " ") + more +
                 (end < text.size() ? " " + text.substr(end) : "");
}

// Gives each text the && that it would get if it stood alone before the step's command.
void end_commands(Value& value, Dialect dialect) {
  for (Value& round : value.items) end_commands(round, dialect);
  const std::string fit = fit_to_go_before_a_command(value.text, dialect);
  if (fit.ends_with("&&") && !trim(value.text).ends_with("&&")) value.text = fit;
}

// Otherwise one text's last command would take the other for its arguments, or for its variables.
void keep_apart(Value& first, Value& second, Dialect dialect) {
  if (end_of_first_command(trim(second.text)) == 0 && second.is_text()) return;
  end_commands(first, dialect);
  if (first.is_list() || start_of_lead_in(first.text) != std::string::npos) end_commands(second, dialect);
}

Result<Value> edited_by(Value current, const RuleEdit& edit, Shape shape, Dialect dialect) {
  const Edit kind = named<Edit>(edit.action).value();
  Value given = edit.value;
  const bool follows_command =
      shape == Shape::rounds && !edit.key.starts_with("pre") && edit.key.ends_with("opts");
  // The lines of a YAML block are joined later, so it stays as it was written.
  if (follows_command && dialect == Dialect::kiln && kind == Edit::add && given.is_text() &&
      current.text.ends_with('\n') && end_of_first_command(current.text) == current.text.size())
    return edited(std::move(current), kind, given, Shape::text);
  const bool may_have_comment = dialect == Dialect::kiln && contains(all_text_of(current), "#");
  if (follows_command && (edit.by == RuleEdit::By::policy || may_have_comment) && given.is_text()) {
    given.text = without_comments(given.text);
    if (kind == Edit::add && (current.is_text() || current.items.size() > 1)) {
      add_option(current, given.text);
      return current;
    }
  }
  if (shape == Shape::rounds && edit.key.starts_with("pre") && !current.is_null()) {
    if (kind == Edit::add) keep_apart(current, given, dialect);
    if (kind == Edit::prepend) keep_apart(given, current, dialect);
  }
  // Each of these is one text, but holds whole commands. In Lua, only a comment would swallow the next.
  if (!current.text.empty() && (kind == Edit::add || kind == Edit::prepend)) {
    std::string& first = (kind == Edit::add ? current : given).text;
    const bool needs_new_line = edit.key == "step_prelude" || edit.key == "modtclfooter" ||
                                (edit.key == "modluafooter" && contains(first, "--"));
    if (needs_new_line && !first.ends_with('\n')) first += '\n';
  }
  return edited(std::move(current), kind, given, shape);
}

Value default_of(const Recipe& recipe, const std::string& key, Shape shape) {
  const EasyblockKind& kind = *recipe.kind;
  const bool runs_tests = !recipe.document["runtest"].text.empty() && !recipe.document["runtest"].as_bool();
  if (key == "test_cmd" && runs_tests) return Value::of(value_of(kind.usual, "build_cmd"));
  if (!kind.defaults[key].is_null() || !kind.usual.contains(key)) return kind.defaults[key];
  const Value usual = Value::of(kind.usual.at(key));
  return shape == Shape::texts ? Value::list_of({usual}) : usual;
}

}  // namespace

Result<Value> edited(Value current, Edit edit, const Value& given, Shape shape) {
  if (edit == Edit::set) return given;
  if (edit == Edit::remove && given.is_map()) return fail("'remove' takes a list of names, and no mapping");
  if (edit == Edit::remove &&
      !std::all_of(given.items.begin(), given.items.end(), std::mem_fn(&Value::is_scalar)))
    return fail("'remove' takes a list of names, like zlib or zlib/1.3");
  if (edit == Edit::remove) return without(std::move(current), given.as_texts(), shape);
  if (given.is_null()) return current;
  if (given.is_map() && (current.is_map() || current.is_null()) && shape != Shape::list) {
    for (const Value& entry : given.items) {
      const bool has_flags = entry.key.starts_with("extra_") && entry.key.ends_with("flags");
      const bool replaces = shape == Shape::text_map && edit != Edit::unless_set && !has_flags;
      const Shape inner = shape == Shape::list_map ? Shape::texts : Shape::special;
      current.set(entry.key, replaces ? entry : KILN_TRY(edited(current[entry.key], edit, entry, inner)));
    }
    if (!current.where.file) current.where = given.where;
    return current;
  }
  if (edit == Edit::unless_set) return current.is_null() ? given : current;
  if (shape == Shape::flag_or_text && current.as_bool()) return given;  // `true` is no text to add to
  if (shape == Shape::rounds) return joined_rounds(current, edit, given);
  if (shape == Shape::flag || shape == Shape::number || shape == Shape::count || shape == Shape::size ||
      (current.is_map() && shape != Shape::list))
    return fail("nothing can be added to it; use 'set'");
  if (shape != Shape::list && shape != Shape::texts && !current.is_list() && !given.is_list())
    return current.is_null() ? given : joined_texts(current, edit, given, shape);
  std::vector<Value> items = edit == Edit::add ? current.as_list() : given.as_list();
  append(items, edit == Edit::add ? given.as_list() : current.as_list());
  for (Value& item : items) item.key.clear();
  return Value::list_of(std::move(items), current.is_null() ? given.where : current.where);
}

Result<Value> edited_key(Recipe& recipe, const RuleEdit& edit, Shape shape) {
  const Edit kind = named<Edit>(edit.action).value();
  const bool builds_on_it = kind != Edit::set && kind != Edit::unless_set;
  const Value& stated = recipe.document[edit.key];
  const Dialect dialect = dialect_of(recipe.document);
  auto& awaiting = recipe.policy.awaiting_default;
  if (edit.by == RuleEdit::By::policy && builds_on_it) {
    if (stated.is_null() || awaiting.contains(edit.key)) awaiting[edit.key].push_back(edit);
  } else if (const auto waited = awaiting.extract(edit.key);
             waited && kind == Edit::unless_set && edit.by != RuleEdit::By::policy) {
    Value value = edit.value;
    for (const RuleEdit& earlier : waited.mapped())
      value = KILN_TRY(edited_by(value, earlier, shape, dialect));
    return value;
  }
  // A policy's default for one entry of a mapping leaves the easyblock's for the others.
  if (stated.is_null() && kind == Edit::unless_set && edit.by == RuleEdit::By::policy &&
      edit.value.is_map() && recipe.kind != nullptr && recipe.kind->defaults[edit.key].is_map())
    return edited(edit.value, kind, recipe.kind->defaults[edit.key], shape);
  const bool takes_default = stated.is_null() && builds_on_it && recipe.kind != nullptr;
  const Value before = takes_default ? default_of(recipe, edit.key, shape) : stated;
  Value after = KILN_TRY(edited_by(before, edit, shape, dialect));
  return takes_default && document_digest(after) == document_digest(before) ? Value() : after;
}

Value checksums_after_edit(const Recipe& recipe, const std::string& key, const Value& after) {
  const Value& keys = recipe.document;
  const auto file_digest = [&](const Value& file) { return document_digest(as_resolved(recipe, file)); };
  // Whether the file with that digest has that name, in whichever form its entry is.
  const auto is_named = [&](const std::string& name, const Value& files, const std::string& digest) {
    const Value wanted = as_resolved(recipe, Value::of(name));
    return std::ranges::any_of(files.as_list(), [&](const Value& file) {
      return file_digest(file) == digest &&
             without(as_resolved(recipe, Value::list_of({file})), {wanted.text}, Shape::list).items.empty();
    });
  };
  const std::vector<Value> sums = keys["checksums"].as_list();
  const auto is_for_several = [](const Value& sum) { return sum.is_map() && sum.items.size() > 1; };
  if (sums.empty() || !keys["crates"].is_null() || std::any_of(sums.begin(), sums.end(), is_for_several))
    return keys["checksums"];
  std::vector<Value> moved;
  std::size_t next = 0;
  for (const char* list : {"sources", "patches", "postinstallpatches"}) {
    std::multimap<std::string, Value> sum_of;
    for (const Value& file : keys[list].as_list()) {
      if (file["path"].is_null())
        sum_of.emplace(file_digest(file), next < sums.size() ? sums[next++] : Value());
    }
    for (const Value& file : (key == list ? after : keys[list]).as_list()) {
      if (!file["path"].is_null()) continue;
      auto found = sum_of.extract(file_digest(file));
      moved.push_back(found ? found.mapped() : Value());
    }
    // One that names its file need not stand in that file's place.
    for (const auto& left : sum_of) {
      const bool is_another_files = left.second.is_map() && !left.second.items.empty() &&
                                    !is_named(left.second.items.at(0).key, keys[list], left.first);
      if (is_another_files) return keys["checksums"];
    }
  }
  moved.insert(moved.end(), sums.begin() + std::ptrdiff_t(next), sums.end());
  while (!moved.empty() && moved.back().is_null()) moved.pop_back();
  return Value::list_of(std::move(moved), keys["checksums"].where);
}

Value with_braces_expanded(const Value& paths) {
  Value all = Value::list_of({}, paths.where);
  for (const Value& path : paths.as_list())
    path.is_text() ? expand_braces(path.text, path.where, all.items)
                   : all.items.push_back(with_braces_expanded(path));
  return all;
}

}  // namespace kiln::recipes
