#include "store/contents/contents.hpp"

#include "base/json.hpp"
#include "store/contents/find_packages.hpp"
#include "store/contents/uses.hpp"

namespace kiln::store {

KILN_JSON(Contents, uses, packages, unread)

Contents contents_of(const Store& store, const std::string& module, const Tree& tree,
                     const Environment& loaded, const ModuleSpec& spec) {
  constexpr std::size_t kMostUnread = 5;
  Uses uses = uses_of(store, module, tree, loaded, spec);
  uses.certain.merge(uses.named);
  Contents contents{{uses.certain.begin(), uses.certain.end()}, packages_in(tree), tree.unreadable};
  std::erase_if(contents.uses, [&](const std::string& other) { return !has_folder(store, other); });
  contents.unread.resize(std::min(contents.unread.size(), kMostUnread));
  return contents;
}

}  // namespace kiln::store
