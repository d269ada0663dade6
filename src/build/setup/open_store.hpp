#pragma once

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"
#include "store/inventory.hpp"

namespace kiln::build {

fs::path prefix_of(const Settings& settings);
// Sets this process's umask, which every step inherits.
void take_umask_of(const store::Store& store);
// Also takes its umask.
Result<store::Store> store_of(const Settings& settings);
// Also settles what a killed kiln left half done there.
Result<store::Store> open_store(const Settings& settings, World& world);

// The prefix of a site with targets holds nothing itself, and a question about it must not get an all-clear.
// So this refuses such a prefix.
Result<store::Store> open_one_tree(const Settings& settings, World& world);
// None for any other prefix.
Result<std::vector<store::Store>> open_trees_of_targets(const Settings& settings, World& world);
// Each target has a folder of its name in the prefix, and in the paths of software and modules.
Result<Settings> with_folders_of_target(Settings settings, const std::string& target);

// The installs that those words mean, EasyBuild's too; without any, all. It fails if there is none.
Result<Strings> installs_named(const store::Store& store, const store::Inventory& inventory,
                               const Strings& words);

}  // namespace kiln::build
