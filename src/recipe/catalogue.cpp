#include "recipe/catalogue.hpp"

#include "recipe/keys.hpp"

namespace kiln {

const Parameter* EasyblockKind::parameter(std::string_view key) const {
  const auto found = std::find_if(parameters.begin(), parameters.end(), [&](const Parameter* one) {
    return one->name == key && !one->meaning.empty();
  });
  return found == parameters.end() ? nullptr : *found;
}

Catalogue::Catalogue(std::vector<EasyblockKind> kinds) : kinds_(std::move(kinds)) {
  const auto add = [&](const Parameter* parameter) {
    if (parameter->meaning.empty() || !by_name_.emplace(parameter->name, parameter).second) return;
    parameters_.push_back(parameter);
    parameter_names_.emplace_back(parameter->name);
  };
  for (const auto& key : general_keys()) add(&key);
  for (const auto& kind : kinds_) {
    names_.emplace_back(kind.name);
    std::for_each(kind.parameters.begin(), kind.parameters.end(), add);
  }
}

const EasyblockKind* Catalogue::find(std::string_view easyblock) const {
  const auto found = std::find(names_.begin(), names_.end(), easyblock);
  return found == names_.end() ? nullptr : &kinds_[found - names_.begin()];
}

const Parameter* Catalogue::parameter(std::string_view key) const {
  const auto found = by_name_.find(key);
  return found == by_name_.end() ? nullptr : found->second;
}

Strings Catalogue::easyblocks_with(std::string_view key) const {
  Strings names;
  for (const auto& kind : kinds_) {
    if (kind.parameter(key) != nullptr) names.emplace_back(kind.name);
  }
  return names;
}

const Parameter* parameter_for(const EasyblockKind* kind, std::string_view key) {
  const Parameter* general = general_key(key);
  return general != nullptr || kind == nullptr ? general : kind->parameter(key);
}

}  // namespace kiln
