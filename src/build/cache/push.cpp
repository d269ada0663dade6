#include "build/cache/push.hpp"

#include "base/sha256.hpp"
#include "build/cache/pack.hpp"
#include "build/step/closed_folders.hpp"
#include "store/verify/audience.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {
namespace {

std::string reason_to_leave_out(const store::Store& store, const store::InstallRecord& record) {
  if (record.inputs.empty()) return "it is from before kiln recorded Inputs; build it again";
  if (!record.adopted.version.empty()) return "it stands for software of the system";
  const fs::path tree = store.tree(record.module);
  if (!store::group_of(tree).empty() || closed_within(tree, store.software))
    return "only its group may read it";
  return "";
}

Result<> check_unchanged(const store::Store& store, const store::InstallRecord& record) {
  const fs::path tree = store.tree(record.module);
  if (const std::string place = store::moved_from(record, tree); !place.empty())
    return fail("it was installed in {}", place);
  if (KILN_TRY(store::load_manifest(tree)) == store::manifest_of(tree) &&
      KILN_TRY(store::load_record(tree)).transaction == record.transaction)
    return {};
  return fail("its files have changed since it was installed; `kiln verify {}` names them", record.module);
}

Result<std::vector<probes::Lack>> libraries_lacking(const store::Store& store, const std::string& module,
                                                    const store::Tree& files, Environment environment) {
  KILN_TRY(store.load({module}, environment));
  const probes::Finding libraries =
      store::judge_contents({module, files, files.root, store.build_dir(module)}, environment, {},
                            store::Rigour::prebuilt)
          .at(0);
  if (libraries.status == probes::Status::unknown) return fail("{}", libraries.summary());
  return libraries.lacks;
}

Result<Pushed::Kind> add_to_cache(const store::Store& store, const store::InstallRecord& record,
                                  const probes::Facts& facts, const PushOptions& options) {
  const fs::path tree = store.tree(record.module);
  const fs::path dir = options.cache / record.module;
  const store::Tree files = store::read_tree(store, tree);
  CacheEntry entry{record.module, KILN_TRY(store::load_inputs(tree)), tree, system_of(facts),
                   files.binaries.empty() || !record.optarch.empty() ? "" : record.microarchitecture};
  const auto earlier =
      CacheEntry::from_signed_text(read_file(dir / entry.file_name()).value_or(""), {options.key});
  const bool is_present = earlier && earlier->file_name() == entry.file_name() &&
                          sha256_of_file(dir / earlier->archive_name()).value_or("") == earlier->sha256;
  std::string text = is_present ? earlier->text : "";
  if (!is_present) {
    Strings below = record.spec.dependencies;
    append(below, record.build_dependencies);
    entry.adopted = adopted_versions(store, below);
    if (!files.binaries.empty())
      entry.lacks = KILN_TRY(libraries_lacking(store, record.module, files, options.environment));
    const ScratchDir scratch = KILN_TRY(ScratchDir::create(dir, ".push-"));
    const fs::path draft = scratch.path() / "archive";
    KILN_TRY(pack_tree(tree, draft));
    KILN_TRY(check_unchanged(store, record));  // afterwards, so that a rebuild meanwhile shows too
    entry.sha256 = KILN_TRY(sha256_of_file(draft));
    entry.size = static_cast<Bytes>(fs::file_size(draft));
    // The archive is whole before an entry names it.
    KILN_TRY(move_path(draft, dir / entry.archive_name()));
    text = KILN_TRY(entry.signed_text(options.key));
    KILN_TRY(write_file(dir / entry.file_name(), text, Executable::no, Durable::yes));
  }
  KILN_TRY(write_file(dir / kLastEntryFile, text, Executable::no, Durable::yes));
  return is_present ? Pushed::Kind::present : Pushed::Kind::pushed;
}

}  // namespace

Pushed push_install(const store::Store& store, const std::string& module, const probes::Facts& facts,
                    const PushOptions& options) {
  if (!store.has_tree(module)) return {module, Pushed::Kind::left_out, "kiln has not installed it here"};
  const auto record = store::load_record(store.tree(module));
  if (!record) return {module, Pushed::Kind::failed, record.error().message};
  if (std::string reason = reason_to_leave_out(store, *record); !reason.empty())
    return {module, Pushed::Kind::left_out, reason};
  const auto done = add_to_cache(store, *record, facts, options);
  return done ? Pushed{module, *done} : Pushed{module, Pushed::Kind::failed, done.error().message};
}

}  // namespace kiln::build
