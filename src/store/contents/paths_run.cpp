#include "store/contents/paths_run.hpp"

#include "base/pattern.hpp"
#include "store/contents/shell_commands.hpp"

namespace kiln::store {
namespace {

// Stands in a word for what only a run can tell.
const std::string kNotKnown = "\x01";

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return has(words, word);
}

// What a script's words come to.
struct ShellState {
  fs::path file;
  StringMap variables;

  std::string value(const std::string& name) const {
    if (variables.contains(name)) return variables.at(name);
    return name.starts_with("EBROOT") ? kNotKnown + name + kNotKnown : kNotKnown;
  }

  std::string from_here(const std::string& path) const {
    if (path.starts_with("/") || path.starts_with(kNotKnown) || path.starts_with("~")) return path;
    return value("PWD") + "/" + path.substr(path.starts_with("./") ? 2 : 0);
  }

  static std::string folder_of(const std::string& path) {
    return contains(path, kNotKnown) || path.ends_with("/") ? kNotKnown
                                                            : fs::path(path).parent_path().native();
  }

  // Only the ways in which scripts find their own folder.
  std::string output_of_script(const std::string& script) const {
    std::vector<SimpleCommand> commands = simple_commands_of(script);
    for (SimpleCommand& command : commands) {
      std::erase_if(command.words, [](const std::string& word) { return word.starts_with("-"); });
    }
    if (commands.empty() || commands[0].words.size() != 2) return kNotKnown;
    const std::string& program = commands[0].words[0];
    const std::string& word = commands[0].words[1];
    if (commands.size() == 2 && program == "cd" && commands[1].words == Strings{"pwd"}) return expanded(word);
    if (commands.size() != 1) return kNotKnown;
    if (program == "dirname") return folder_of(expanded(word));
    const bool resolves = program == "realpath" || (program == "readlink" && contains(script, " -f"));
    static const Pattern itself(R"("?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?)");
    return resolves && itself.matches(word) ? file.native() : kNotKnown;
  }

  std::string substituted(const std::string& piece) const {
    static const Pattern variable(R"(^\$\{(\w+)(?:\[0\])?(%/\*)?\}$)");
    if (piece.size() < 3) return kNotKnown;
    if (piece[0] == '`') return output_of_script(piece.substr(1, piece.size() - 2));
    if (piece[1] == '(') return output_of_script(piece.substr(2, piece.size() - 3));
    const Strings found = variable.groups(piece);
    return found.empty() ? kNotKnown : found[2].empty() ? value(found[1]) : folder_of(value(found[1]));
  }

  std::string expanded(const std::string& word) const {
    static const Pattern bare(R"(\$(\d|[A-Za-z_]\w*))");
    constexpr std::size_t kLongest = 4 * kKiB;
    if (word.size() > kLongest) return kNotKnown;
    std::string text;
    bool in_quotes = false;
    for (std::size_t at = 0, end = 0; at < word.size(); at = end) {
      const char c = word[at];
      const std::size_t name = c == '$' ? bare.length_at_start(std::string_view(word).substr(at)) : 0;
      end = name > 0                               ? at + name
            : c == '"' || (c == '\'' && in_quotes) ? at + 1
                                                   : end_of_shell_piece(word, at);
      const std::string piece = word.substr(at, end - at);
      if (c == '"') {
        in_quotes = !in_quotes;
      } else if (c == '$' || c == '`') {
        text += name > 0 ? value(piece.substr(1)) : substituted(piece);
      } else if (piece.size() > 1) {
        text += piece == "\\\n" ? "" : piece.substr(1, c == '\\' ? 1 : piece.size() - 2);
      } else {
        text += !in_quotes && has(std::string_view("*?[{"), c) ? kNotKnown : piece;
      }
    }
    return text.size() > kLongest ? kNotKnown : text;
  }
};

// Which word is the file that an interpreter reads; 0 if none is.
std::size_t input_among(const Strings& words) {
  static const Pattern interpreter(
      R"((.*/)?(\.|source|(ba|da|k|z)?sh|python[\d.]*|perl|ruby|Rscript|julia|node|lua|tclsh[\d.]*))");
  static const Pattern plain_option("-[uEsBOwx]+|--vanilla");
  const auto jar = std::find(words.begin(), words.end(), "-jar");
  std::size_t at = jar - words.begin() + 1;
  if (jar == words.end()) {
    if (!interpreter.matches(words[0])) return 0;
    for (at = 1; at < words.size() && plain_option.matches(words[at]);) ++at;
  }
  return at < words.size() && !words[at].starts_with("-") ? at : 0;
}

// Goes through a script from its top, and keeps track of what is sure to be reached.
class ScriptFollower {
 public:
  explicit ScriptFollower(ShellState state) : state_(std::move(state)) {}

  std::vector<PathRun> follow(const std::vector<SimpleCommand>& commands) {
    for (std::size_t i = 0; i < commands.size() && !has_ended_; ++i) {
      const SimpleCommand& command = commands[i];
      Strings words = command.words;
      if (command.end == "(" || has(words, std::string("function"))) append(functions_, words);
      take_keywords(words);
      const bool is_pattern = command.end == ")" && !open_.empty() && open_.back() == "case";
      const bool is_reached = open_.empty() && !is_conditional_;
      const Strings next = i + 1 < commands.size() ? commands[i + 1].words : Strings{};
      const bool has_way_out = command.end == "||" && (next.empty() || !is_among(next[0], {"exit", "die"}));
      if (!is_pattern) take(words, is_reached, !has_way_out && !command.hides_errors);
      if (command.end == "(") open_.emplace_back("(");
      if (command.end == ")" && !open_.empty() && open_.back() == "(") open_.pop_back();
      const bool leads_on = command.end == "|" || (command.end == "&&" && previous_ == "cd");
      is_conditional_ = leads_on ? is_conditional_ : command.end == "&&" || command.end == "||";
      follows_failure_ = command.end == "||";
    }
    return runs_;
  }

 private:
  void take_keywords(Strings& words) {
    if (words.size() >= 2 && words[0] == "function") words.erase(words.begin(), words.begin() + 2);
    for (; !words.empty(); words.erase(words.begin())) {
      const std::string& word = words[0];
      if (is_among(word, {"if", "while", "until", "{", "case", "for", "select", "foreach", "switch"})) {
        open_.push_back(word);
        if (word == "for" && words.size() > 1) state_.variables.erase(words[1]);
        if (!is_among(word, {"if", "while", "until", "{"})) return words.clear();
      } else if (is_among(word, {"fi", "done", "}", "esac"})) {
        if (open_.empty()) may_have_ended_ = true;  // it was misread
        if (!open_.empty()) open_.pop_back();
      } else if (!is_among(word, {"then", "else", "elif", "do", "!"})) {
        return;
      }
    }
  }

  // True for a command that only sets variables.
  bool take_assignments(const Strings& words, bool is_reached) {
    const bool declares = is_among(words[0], {"export", "readonly", "declare", "local", "typeset"});
    const bool unsets = is_among(words[0], {"unset", "read", "set", "setenv"});
    if (!declares && !unsets && !std::all_of(words.begin(), words.end(), is_assignment)) return false;
    for (const auto& word : words) {
      const std::string name = word.substr(0, word.find_first_of("+="));
      if (!unsets && !is_assignment(word)) continue;
      const bool is_sure = is_reached && !unsets && word[name.size()] == '=';
      state_.variables[name] = is_sure ? state_.expanded(word.substr(name.size() + 1)) : kNotKnown;
    }
    return true;
  }

  static bool is_assignment(const std::string& word) {
    static const Pattern start(R"([A-Za-z_]\w*\+?=)");
    return start.length_at_start(word) > 0;
  }

  void take(Strings words, bool is_reached, bool must_work) {
    static const Pattern sets_path(R"((PATH|path)(\+?=|$))");
    if (std::any_of(words.begin(), words.end(),
                    [](const auto& word) { return sets_path.length_at_start(word) > 0; }))
      has_own_path_ = true;
    if (words.empty() || take_assignments(words, is_reached)) return;
    const bool execs = has(words, std::string("exec"));
    const bool hands_over = execs || contains(words.back(), "$@") || contains(words.back(), "$*");
    while (!words.empty() && (is_assignment(words[0]) ||
                              is_among(words[0], {"exec", "env", "/usr/bin/env", "nohup", "nice", "time"})))
      words.erase(words.begin());
    if (words.empty()) return;
    const bool is_test = is_among(words[0], {"[", "[[", "test"});
    for (auto& word : words) word = state_.expanded(word);
    const std::string& program = words[0];
    const bool is_certain = is_reached && must_work && !may_have_ended_;
    if ((program == "cd" || program == "pushd") && words.size() == 2 && !words[1].starts_with("-")) {
      note(state_.from_here(words[1]), PathRun::As::folder, is_certain);
      state_.variables["PWD"] = is_reached && must_work ? state_.from_here(words[1]) : kNotKnown;
    } else if (is_among(program, {"cd", "pushd", "popd"})) {
      state_.variables.erase("PWD");
    } else if (is_test) {
      append(tested_, words);
    } else if (!is_among(program, {"echo", "printf"})) {
      note_command(words, hands_over, is_certain);
      note_name(program, execs, is_certain);
    }
    if (is_among(program, {".", "source", "eval", "module", "ml", "alias", "conda", "spack"}))
      has_own_path_ = has_own_modules_ = true;
    if (execs || is_among(program, {"exit", "return", "goto"})) note_end(words, is_reached);
    previous_ = program;
  }

  void note_command(const Strings& words, bool hands_over, bool is_certain) {
    if (contains(words[0], "/")) note(state_.from_here(words[0]), PathRun::As::command, is_certain);
    const std::size_t input = input_among(words);
    const bool searches = is_among(words[0], {".", "source"}) && !contains(words[input], "/");
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (i == input && !searches) note(state_.from_here(words[i]), PathRun::As::input, is_certain);
      if (i != input && hands_over) note(words[i], PathRun::As::argument, is_certain);
    }
  }

  void note_name(const std::string& name, bool execs, bool is_certain) {
    static const Pattern plain(R"(\w[\w.+-]*)");
    if (!has_own_path_ && plain.matches(name) && (execs || !has(functions_, name)))
      runs_.push_back({name, execs ? PathRun::As::program : PathRun::As::word, is_certain});
  }

  // An exit after a failure or a message is not how the script does its work.
  void note_end(const Strings& words, bool is_reached) {
    const bool is_aside =
        (words[0] == "return" && has(open_, std::string("{"))) ||
        (words[0] == "exit" &&
         (is_among(previous_, {"echo", "printf", "cat", "usage"}) ||
          (words.size() == 1 ? follows_failure_ : parse_integer(words[1]).value_or(0) != 0)));
    has_ended_ = is_reached && words[0] != "goto";
    may_have_ended_ = may_have_ended_ || !is_aside;
  }

  void note(const std::string& path, PathRun::As as, bool is_certain) {
    if (path.starts_with(kNotKnown + "EBROOT") && as != PathRun::As::argument && !has_own_modules_) {
      const std::string name = split(path, kNotKnown)[0];
      // A script that tests it expects its user to load that module.
      if (!contains(join(tested_, " "), name)) runs_.push_back({name, PathRun::As::variable, is_certain});
    }
    if (!path.starts_with("/") || contains(path, kNotKnown)) return;
    runs_.push_back({path, !is_certain && has(tested_, path) ? PathRun::As::argument : as, is_certain});
  }

  ShellState state_;
  Strings open_;  // the words that began the blocks which it is in
  Strings tested_;
  Strings functions_;
  bool has_own_path_ = false;
  bool has_own_modules_ = false;
  std::string previous_;  // program
  bool is_conditional_ = false;
  bool follows_failure_ = false;
  bool may_have_ended_ = false;
  bool has_ended_ = false;
  std::vector<PathRun> runs_;
};

}  // namespace

std::vector<PathRun> paths_run_by_shell(const std::string& script, const fs::path& file,
                                        const StringMap& variables) {
  ShellState state{file, variables};
  state.variables["BASH_SOURCE"] = state.value("0");
  return ScriptFollower(state).follow(simple_commands_of(script));
}

std::vector<PathRun> paths_run_by_code(const std::string& script) {
  static const Pattern call(
      R"(^(\s*)(?:sys\.exit\()?(?:os\.exec\w+|os\.system|subprocess\.\w+|exec|system)[ (\[]+["'](/[^\s"'$%{]+)["' ])");
  static const Pattern condition(R"(\b(if|unless)\b)");
  std::vector<PathRun> runs;
  for (const auto& line : split(script, "\n")) {
    if (const Strings found = call.groups(line); !found.empty())
      runs.push_back({found[2], PathRun::As::command, found[1].empty() && !condition.found_in(line)});
  }
  return runs;
}

}  // namespace kiln::store
