#include "cli/replies.hpp"

namespace kiln::cli {

std::string printed_form(const Reply& reply, bool as_json) {
  return as_json && !reply.object.is_null() ? json_text(with_schema(reply.object), 2) + "\n" : reply.text;
}

Result<> write_output(const build::Settings& settings, std::string_view text) {
  return blame(ErrorKind::system, write_user_file(settings.output, text));
}

Reply reply_for(const build::SavedRun& run, report::Installed installed) {
  const report::BuildRecord& record = run.record;
  Reply reply{record, report::render_summary(record, installed), run.exit};
  reply.object["report_dir"] = run.dir.empty() ? Json() : Json(run.dir.string());
  if (!run.dir.empty()) reply.text += fmt::format("Report: {}\n", (run.dir / "report.md").string());
  if (record.status == report::RunStatus::success && record.command == report::RunKind::build)
    reply.text += fmt::format("Modules: module use {}\n", shell_quote(record.module_path));
  return reply;
}

void add_target(Reply& all, Reply one, const std::string& target) {
  if (target.empty()) {
    all = std::move(one);
    return;
  }
  const bool is_worst = all.object.is_null() || (all.exit == Exit::success && one.exit != Exit::success);
  one.object["targets"] = Json::array();
  Json merged = is_worst ? one.object : all.object;
  for (const Json* object : {&all.object, &one.object}) {
    for (const auto& field : object->items()) {
      if (field.value().is_array()) merged[field.key()] = Json::array();
    }
  }
  for (const auto& list : merged.items()) {
    if (!list.value().is_array()) continue;
    if (all.object.contains(list.key())) list.value() = all.object[list.key()];
    for (Json item : one.object.value(list.key(), Json::array())) {
      if (item.is_object()) item["target"] = target;
      list.value().push_back(std::move(item));
    }
  }
  merged["targets"].push_back({{"name", target},
                               {"status", one.exit == Exit::success ? "success" : "failed"},
                               {"report_dir", one.object.value("report_dir", Json())}});
  all = {std::move(merged), fmt::format("{}Target {}\n{}\n", all.text, target, one.text),
         is_worst ? one.exit : all.exit};
}

}  // namespace kiln::cli
