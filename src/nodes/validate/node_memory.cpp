#include "nodes/validate/node_memory.hpp"

#include "base/isolated.hpp"
#include "base/json.hpp"

namespace kiln::nodes {

NodeMemory::NodeMemory(const fs::path& folder, const std::string& host, Seconds deadline)
    : file_(folder / (replace_all(host, "/", "_") + ".json")), deadline_(deadline) {}

Result<> NodeMemory::recall(probes::Facts& facts) const {
  const auto read = [&] {
    if (!path_exists(file_)) return Json();
    const auto before = probes::load_facts(file_);
    return before ? Json(*before) : Json(before.error().message);
  };
  const auto answer = Isolated(
                          file_, [&] { return json_text(read()); }, deadline_)
                          .result();
  if (!answer) return fail("{}: reading it {}", file_.string(), answer.error().message);
  const Json before = Json::parse(*answer);
  if (before.is_string()) return fail("{}", before.get<std::string>());
  if (before.is_object()) probes::follow_on(before.get<probes::Facts>(), facts);
  return {};
}

Result<> NodeMemory::keep(const probes::Facts& facts, probes::Judged judged) const {
  const auto write = [&] {
    const Result<> saved =
        is_newer_document(file_)
            ? fail("{}: a later kiln wrote it", file_.string())
            : save_document(file_, probes::worth_remembering(
                                       probes::load_facts(file_).value_or(probes::Facts{}), facts, judged));
    return saved ? "" : saved.error().message;
  };
  const auto answer = Isolated(file_, write, deadline_).result();
  if (!answer) return fail("{}: writing it {}", file_.string(), answer.error().message);
  return answer->empty() ? Result<>() : fail("{}", *answer);
}

}  // namespace kiln::nodes
