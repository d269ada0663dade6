#include "build/slurm/request.hpp"

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

Result<Strings> split_quoted(const std::string& text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return fail("a {} is not closed", quote);
  return words;
}

// "-t5" becomes "--time=5", for the options that kiln looks at.
std::string long_form(const std::string& word) {
  static const StringMap names{{"-A", "--account"},    {"-a", "--array"},  {"-c", "--cpus-per-task"},
                               {"-d", "--dependency"}, {"-e", "--error"},  {"-G", "--gpus"},
                               {"-M", "--clusters"},   {"-o", "--output"}, {"-p", "--partition"},
                               {"-q", "--qos"},        {"-t", "--time"},   {"-W", "--wait"}};
  const std::string name = value_of(names, word.substr(0, 2));
  if (name.empty()) return word;
  return word.size() == 2 ? name : name + "=" + word.substr(2);
}

Result<> set_field(JobRequest& request, const std::string& name, const std::string& value) {
  if (value.empty()) return fail("{} needs a value", name);
  if (name == "--account") request.account = value;
  if (name == "--partition") request.partition = value;
  if (name == "--qos") request.qos = value;
  if (name == "--cpus-per-task") {
    if (!Pattern(R"([1-9]\d{0,5})").matches(value)) return fail("'{}' is not a number of CPUs", value);
    request.cpus = std::stoi(value);
  }
  if (name == "--mem") {
    request.memory = KILN_TRY(parse_size(parse_number(value) ? value + "M" : value));
    if (request.memory == 0) request.extra.emplace_back("--mem=0");  // all that the node has
  }
  if (name == "--time") {
    const auto minutes = has(Strings{"unlimited", "infinite"}, lower(value)) ? 0 : parse_slurm_minutes(value);
    if (!minutes) return fail("'{}' is not a time that Slurm takes", value);
    request.minutes = *minutes;
    if (request.minutes == 0) request.extra.emplace_back("--time=0");  // no limit
  }
  return {};
}

bool is_memory_arg(const std::string& word) { return word == "--mem=0" || word.starts_with("--mem-per-"); }

}  // namespace

Result<> JobRequest::add_sbatch_args(const std::string& text) {
  static const Strings fields{"--account", "--partition", "--qos", "--cpus-per-task", "--mem", "--time"};
  static const Strings reserved{"--array",  "--clusters",  "--dependency", "--error", "--kill-on-invalid-dep",
                                "--output", "--test-only", "--wait",       "--wrap"};
  const Strings words = KILN_TRY(split_quoted(text));
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = long_form(words[i]);
    const std::string name = word.substr(0, word.find('='));
    if (has(reserved, name)) return fail("kiln cannot follow jobs that are submitted with {}", name);
    if (word == name && (has(fields, name) || is_memory_arg(name)))
      word += "=" + (++i < words.size() ? words[i] : "");
    if (has(fields, name)) {
      KILN_TRY(set_field(*this, name, word.substr(name.size() + 1)));
    } else {
      extra.push_back(word);
    }
  }
  return {};
}

bool JobRequest::extra_sets_memory() const { return std::any_of(extra.begin(), extra.end(), is_memory_arg); }

bool JobRequest::extra_sets_gpus() const {
  return Pattern(R"((^| )(--gpus|--gres[= ]\S*gpu))").found_in(join(extra, " "));
}

void JobRequest::replace_memory(Bytes bytes) {
  std::erase_if(extra, is_memory_arg);
  memory = bytes;
}

Strings JobRequest::sbatch_args() const {
  Strings args{"--nodes=1", "--ntasks=1"};
  if (cpus > 0) args.push_back(fmt::format("--cpus-per-task={}", cpus));
  if (memory > 0) args.push_back(fmt::format("--mem={}M", (memory - 1) / kMiB + 1));
  if (minutes > 0) args.push_back(fmt::format("--time={}", minutes));
  if (!account.empty()) args.push_back("--account=" + account);
  if (!partition.empty()) args.push_back("--partition=" + partition);
  if (!qos.empty()) args.push_back("--qos=" + qos);
  // Unlike --gpus, this form works with every select plugin.
  if (!gpus.empty()) args.push_back("--gres=gpu:" + gpus);
  append(args, extra);
  return args;
}

std::string JobRequest::describe() const {
  Strings parts{counted(std::max(cpus, 1), "CPU")};
  if (memory > 0) parts.push_back(format_size(memory));
  if (!gpus.empty()) parts.push_back("gpu:" + gpus);
  if (minutes > 0) parts.push_back(fmt::format("{} min", minutes));
  return join(parts, ", ");
}

std::optional<int> parse_slurm_minutes(const std::string& text) {
  if (!Pattern(R"((\d{1,4}-)?\d{1,6}(:\d{1,6}){0,2})").matches(text)) return std::nullopt;
  const Strings parts = split(text, "-:");
  const std::vector<std::int64_t> units{86400, 3600, 60, 1};
  std::size_t unit = contains(text, "-") ? 0 : parts.size() == 3 ? 1 : 2;
  std::int64_t seconds = 0;
  for (const auto& part : parts) seconds += std::stoi(part) * units[unit++];
  return static_cast<int>((seconds + 59) / 60);
}

}  // namespace kiln::build
