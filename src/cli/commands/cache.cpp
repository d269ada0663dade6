#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "build/cache/push.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/host.hpp"
#include "build/setup/open_store.hpp"
#include "cli/commands.hpp"
#include "report/table.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_cache_keygen(const build::Settings& settings, build::World& /*world*/) {
  const std::string file = absolute_path(settings.operands[0]);
  KILN_TRY(build::SigningKey::generate(file));
  return Reply{
      {{"key", file}, {"public_key", file + ".pub"}},
      fmt::format(
          "{0} signs archives, with `kiln cache push --key`. Keep it secret.\n{0}.pub is for --trust.\n",
          file)};
}

Result<Reply> run_cache_push(const build::Settings& settings, build::World& world) {
  const std::string& place = settings.operands[0];
  if (contains(place, "://")) return fail("{}: kiln pushes to a folder; let a web server serve that", place);
  if (settings.key.empty()) return fail("--key is missing; `kiln cache keygen FILE` makes one");
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  const store::Inventory inventory = store::inventory_of(store);
  if (!is_dir(place) && store.find_installed(place))
    return fail("{} is a module; name the cache's folder first", place);
  const Strings words(settings.operands.begin() + 1, settings.operands.end());
  const Strings named = KILN_TRY(build::installs_named(store, inventory, words));
  const Strings modules = store::with_dependencies(inventory, named, store::NeededFor::building_or_running);
  const build::PushOptions options{absolute_path(place),
                                   KILN_TRY(build::SigningKey::read_private(settings.key)),
                                   KILN_TRY(build::build_options(settings, store)).environment};
  const probes::Facts facts = KILN_TRY(build::gather_facts(settings, world));
  KILN_TRY(make_dirs(options.cache));
  catch_interrupts();
  std::vector<build::Pushed> done(modules.size());
  in_parallel(
      modules.size(),
      [&](std::size_t i) {
        done[i] = interrupted() ? build::Pushed{modules[i], build::Pushed::Kind::failed, "interrupted"}
                                : build::push_install(store, modules[i], facts, options);
      },
      1);

  Json object{{"pushed", Json::array()},
              {"present", Json::array()},
              {"left_out", Json::array()},
              {"failed", Json::array()}};
  std::vector<Strings> rows;
  bool ok = true;
  for (const build::Pushed& one : done) {
    object[name_of(one.kind)].push_back(
        one.reason.empty() ? Json(one.module) : Json{{"module", one.module}, {"reason", one.reason}});
    rows.push_back({replace_all(name_of(one.kind), "_", " "), one.module, one.reason});
    ok = ok && one.kind != build::Pushed::Kind::failed &&
         (one.kind != build::Pushed::Kind::left_out || words.empty() || !has(named, one.module));
  }
  return Reply{object, report::aligned(rows) + fmt::format("Cache: {}\n", options.cache.string()),
               success_if(ok)};
}

}  // namespace

CommandSpec cache_keygen_command() {
  return {"cache keygen",
          "FILE",
          "Write a key that signs archives, and FILE.pub",
          "kiln cache keygen ~/site.key",
          "",
          run_cache_keygen};
}

CommandSpec cache_push_command() {
  return {"cache push",
          "DIR [MODULE...]",
          "Add signed archives of installs and of what they need; by default, of all",
          "kiln cache push /srv/cache hpc-toolchain --key ~/site.key",
          "key keep-env probe-timeout " + build::kStoreOptions,
          run_cache_push,
          "key prefix"};
}

}  // namespace kiln::cli
