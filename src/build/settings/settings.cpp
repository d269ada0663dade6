#include "build/settings/settings.hpp"

#include <pwd.h>

#include "base/pattern.hpp"
#include "build/settings/options.hpp"

namespace kiln::build {
namespace {

// Reads the text of one option into a field of its type. Of several values for one, the last counts.
class FieldReader {
 public:
  FieldReader(const Settings& settings, const Option& option, const Strings& values)
      : settings_(settings), option_(option), values_(values), text_(values.back()) {}

  Result<> read(bool& field) const {
    const auto truth = parse_bool(text_);
    if (!truth) return fail("it takes true or false");
    field = *truth;
    return {};
  }

  Result<> read(std::string& field) const {
    KILN_TRY(check_not_empty());
    if (contains(option_.value, "|")) KILN_TRY(check_choice());
    if (option_.field == Field(&Settings::umask) && !Pattern("0{0,2}[0-7]{2}").matches(text_))
      return fail("'{}' is not like 002 or 027", text_);
    field = contains(option_.value, "|") ? lower(text_) : text_;
    return {};
  }

  Result<> read(std::optional<std::string>& field) const {
    field = text_;
    return {};
  }

  Result<> read(Strings& field) const {
    field = values_;
    return {};
  }

  Result<> read(CommaList& field) const {
    field = {split(join(values_, ","), ", ")};
    for (const auto& name : option_.field == Field(&Settings::accept_eula_for) ? Strings(field) : Strings{}) {
      if (const std::string fault = Pattern(name).error(); !fault.empty()) return fail("{}", fault);
    }
    return {};
  }

  Result<> read(fs::path& field) const {
    KILN_TRY(check_not_empty());
    field = text_.empty() ? fs::path() : settings_.expand(text_);
    return {};
  }

  Result<> read(Paths& field) const {
    field.clear();
    for (const auto& part : split(join(values_, ":"), ":")) {
      // One that is named twice counts once: where it wins.
      const fs::path path = settings_.expand(part);
      const auto is_same = [&](const fs::path& other) {
        std::error_code missing;
        return other == path || fs::equivalent(other, path, missing);
      };
      if (option_.last_wins()) std::erase_if(field, is_same);
      if (std::none_of(field.begin(), field.end(), is_same)) field.push_back(path);
    }
    return {};
  }

  Result<> read(std::optional<int>& field) const {
    const int least = option_.field == Field(&Settings::resubmit) ? 0 : 1;
    const std::int64_t number = parse_integer(text_).value_or(-1);
    if (number < least || number > 1'000'000)
      return fail("'{}' is not a whole number from {} to 1000000", text_, least);
    field = static_cast<int>(number);
    return {};
  }

  Result<> read(std::optional<Bytes>& field) const {
    field = KILN_TRY(parse_size(text_));
    // Slurm reads a bare number as MiB, and other tools as bytes.
    if (*field < kMiB && parse_number(text_)) return fail("'{0}' needs a unit, like {0}M or {0}G", text_);
    return {};
  }

  Result<> read(std::optional<Seconds>& field) const {
    field = KILN_TRY(parse_duration(text_));
    return {};
  }

  template <Named Enum>
  Result<> read(Enum& field) const {
    KILN_TRY(check_choice());
    field = named<Enum>(lower(text_)).value();
    return {};
  }

  template <Named Enum>
  Result<> read(std::optional<Enum>& field) const {
    return read(field.emplace());
  }

 private:
  // An empty value may come from a script's unset variable. A harmless setting takes it for "as by default".
  Result<> check_not_empty() const {
    static const std::vector<Field> places{&Settings::prefix,
                                           &Settings::installpath_software,
                                           &Settings::installpath_modules,
                                           &Settings::buildpath,
                                           &Settings::group,
                                           &Settings::umask};
    const bool is_needed = option_.kind == Option::Kind::argument || has(places, option_.field);
    return text_.empty() && is_needed ? fail("it is empty") : Result<>();
  }

  Result<> check_choice() const {
    const Strings words = split(option_.value, "|");
    return has(words, lower(text_)) ? Result<>()
                                    : fail("'{}' is not one of {}", lower(text_), join(words, ", "));
  }

  const Settings& settings_;
  const Option& option_;
  const Strings& values_;
  const std::string& text_;
};

}  // namespace

Result<> Settings::state(const Field& field, Statement statement) {
  const Option& option = option_of(field);
  const FieldReader reader(*this, option, (statements[option.name] = std::move(statement)).values);
  const Result<> read = std::visit([&](auto member) { return reader.read(this->*member); }, field);
  return read ? read : bad(field, read.error().message);
}

Result<> Settings::overrule(const Field& field, const Strings& values) {
  return state(field, {values, "--" + option_of(field).name, std::ssize(values)});
}

void Settings::forget(const Field& field) {
  static const Settings unset;
  statements.erase(option_of(field).name);
  std::visit([&](auto member) { this->*member = unset.*member; }, field);
}

const Statement* Settings::statement_of(const Field& field) const {
  const auto found = statements.find(option_of(field).name);
  return found == statements.end() ? nullptr : &found->second;
}

tl::unexpected<Error> Settings::bad(const Field& field, const std::string& why) const {
  return fail("{}: {}", is_set(field) ? statement_of(field)->origin : "--" + option_of(field).name, why);
}

fs::path Settings::expand(const std::string& path) const {
  const std::string first = path.substr(0, path.find('/'));
  if (first == "~") return absolute_path(value_of(environment, "HOME") + path.substr(1));
  const passwd* user = first.starts_with("~") ? getpwnam(first.c_str() + 1) : nullptr;
  return absolute_path(user == nullptr ? path : user->pw_dir + path.substr(first.size()));
}

Result<std::string> Settings::format_among(const Strings& formats) const {
  const std::string word = format.empty() ? formats[0] : lower(format);
  if (has(formats, word)) return word;
  return bad(&Settings::format, fmt::format("'{}' is not one of {}", word, join(formats, ", ")));
}

}  // namespace kiln::build
