#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/replies.hpp"
#include "site/software_page.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_catalogue(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  const store::Inventory inventory = site::examined_inventory(store, world);
  KILN_TRY(build::installs_named(store, inventory, {}));
  const site::SoftwarePage page =
      site::software_page(store, inventory, KILN_TRY(build::open_recipe_path(settings, world)).easyblocks(),
                          settings.title.value_or("Installed software"));
  const Strings closed = store.unreadable_folders();
  world.warn_of_unreadable(closed);
  if (settings.output.empty())
    return Reply{{{"modules", page.modules}, {"text", page.html}}, page.html, success_if(closed.empty())};
  KILN_TRY(write_output(settings, page.html));
  return Reply{{{"modules", page.modules}, {"output", settings.output.string()}},
               fmt::format("{} lists {}\n", settings.output.string(), counted(page.modules, "module")),
               success_if(closed.empty())};
}

}  // namespace

CommandSpec catalogue_command() {
  return {"catalogue",
          "",
          "Write a searchable page of the installed software, for the site's users",
          "kiln catalogue --output /srv/www/software.html",
          "output title " + build::kStoreOptions,
          run_catalogue,
          "output title prefix"};
}

}  // namespace kiln::cli
