#include "site/users.hpp"

#include "base/parallel.hpp"
#include "store/built_on.hpp"

namespace kiln::site {
namespace {

// What one install has to do with the software.
struct Involvement {
  bool is_it = false;
  std::string part;  // that is it
  Strings other_versions;
  std::string doubt;
};

Involvement involvement_of(const SoftwareQuery& query, const store::Install& install,
                           const Described& described) {
  Involvement found{
      query.covers_module(install.module) ||
      query.covers(install.name(), described.version, named<store::Package::Kind>(described.index))};
  found.doubt = described.doubt;
  if (!found.is_it && query.has_name(install.name())) found.other_versions.push_back(install.module);
  for (const Contained& part : described.parts) {
    const auto kind = named<store::Package::Kind>(part.index);
    const std::string label =
        part.name + (part.version.empty() ? " of an unknown version" : "/" + part.version);
    if (query.covers(part.name, part.version, kind) ||
        (!part.listed_as.empty() && query.covers(part.listed_as, part.version, kind))) {
      // numpy's module is not among those that depend on numpy.
      if (!found.is_it || part.role != Contained::Role::package)
        found.part = fmt::format("its {} {}", name_of(part.role), label);
    } else if (query.has_name(part.name) || (!part.listed_as.empty() && query.has_name(part.listed_as))) {
      found.other_versions.push_back(label);
    }
  }
  return found;
}

}  // namespace

Users users_of(const SoftwareQuery& query, const store::Store& store, const store::Inventory& inventory,
               const recipes::EasyblockSet& easyblocks) {
  std::vector<const store::Install*> installs;
  std::set<std::string> matching;
  for (const auto& [module, install] : inventory) {
    installs.push_back(&install);
    // Some are another store's, or have been removed.
    for (const auto& other : install.needs(store::NeededFor::building_or_running)) {
      if (!inventory.contains(other) && query.covers_module(other)) matching.insert(other);
    }
  }
  std::vector<Involvement> found(installs.size());
  in_parallel(installs.size(), [&](std::size_t i) {
    found[i] = involvement_of(query, *installs[i], describe_install(store, *installs[i], easyblocks));
  });
  Users users;
  for (std::size_t i = 0; i < installs.size(); ++i) {
    const std::string& module = installs[i]->module;
    if (found[i].is_it || !found[i].part.empty()) matching.insert(module);
    if (!found[i].part.empty()) users.through[module] = found[i].part;
    if (found[i].is_it) users.themselves.push_back(module);
    if (!found[i].doubt.empty()) users.unexamined[module] = found[i].doubt;
    for (const auto& other : found[i].other_versions) add_once(users.other_versions, other);
  }
  users.through.merge(store::dependents_in(inventory, {matching.begin(), matching.end()},
                                           store::NeededFor::building_or_running));
  // A dependency may since have been built on another version, or removed.
  Strings formerly;
  std::map<std::string, bool> covered;
  for (const store::Install* install : installs) {
    if (!install->built_on || users.through.contains(install->module)) continue;
    for (const auto& entry : *install->built_on) {
      const std::string& other = entry.first;
      const auto [known, is_new] = covered.try_emplace(other);
      if (is_new) known->second = matching.contains(other) || query.covers_module(other);
      if (known->second && users.through.emplace(install->module, other).second)
        formerly.push_back(install->module);
      if (is_new && !known->second && query.has_name(fs::path(other).parent_path()))
        add_once(users.other_versions, other);
    }
  }
  users.through.merge(store::dependents_in(inventory, formerly, store::NeededFor::building_or_running));
  users.unexamined.merge(store::doubts_about_builds(store, inventory));
  std::erase_if(users.unexamined, [&](const auto& entry) { return users.through.contains(entry.first); });
  users.is_known = !matching.empty() || !formerly.empty() || !users.other_versions.empty();
  return users;
}

std::string Users::why_none(const std::string& pattern) const {
  return fmt::format("nothing {} depends on '{}'{}", unexamined.empty() ? "here" : "that kiln could examine",
                     pattern,
                     !themselves.empty()      ? ", but it is installed: " + first_few(themselves, 5)
                     : !is_known              ? "; no module or package has that name"
                     : other_versions.empty() ? ""
                                              : "; it leaves out " + first_few(other_versions, 5));
}

}  // namespace kiln::site
