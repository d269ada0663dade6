#include "build/cache/entry.hpp"

#include <set>

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/sha256.hpp"

namespace kiln::build {
namespace {

// Release 0.1 stored "a lacks b, c lacks d and 7 more".
void read_lacks_as_text(const std::string& text, CacheEntry& entry) {
  static const Pattern one(R"(^ ?(.+) lacks (\S+)(?: and (\d+) more)?$)");
  for (const auto& part : split(text, ",")) {
    const Strings found = one.groups(part);
    if (found.empty()) continue;
    entry.lacks.push_back({found[1], found[2]});
    entry.unnamed_lacks = parse_integer(found[3]).value_or(0);
  }
}

}  // namespace

KILN_JSON(CacheEntry, module, install_dir, system, cpu, adopted, lacks, sha256, size, inputs)

std::string CacheEntry::file_name() const {
  return sha256_of_text(join({inputs.digest(), install_dir, system, cpu}, "\n")) + ".json";
}

// The signature is the first line, and covers all the rest.
Result<std::string> CacheEntry::signed_text(const SigningKey& key) const {
  const std::string body = "\"entry\": " + json_text(with_schema(*this)) + "}\n";
  return fmt::format("{{\"signature\": \"{}\",\n{}", KILN_TRY(key.sign(body)), body);
}

Result<CacheEntry> CacheEntry::from_signed_text(const std::string& text,
                                                const std::vector<SigningKey>& trusted) {
  static const Pattern first_line(R"re(^\{"signature": "([^"]*)",\n)re");
  const Strings head = first_line.groups(text);
  if (head.empty()) return fail("it has no signature");
  const std::string body = text.substr(head[0].size());
  if (std::none_of(trusted.begin(), trusted.end(),
                   [&](const SigningKey& key) { return key.has_signed(body, head[1]); }))
    return fail("its signature is of no trusted key, or it has changed since it was signed");
  try {
    const Json json = Json::parse(text).at("entry");
    if (json.at("schema") != kSchema) return fail("a newer kiln wrote it");
    auto entry = json.get<CacheEntry>();
    if (entry.inputs.algorithm > recipes::kInputsAlgorithm) return fail("a newer kiln built it");
    if (!Pattern("[0-9a-f]{64}").matches(entry.sha256)) return fail("it names no archive");
    read_lacks_as_text(json.value("lacking", ""), entry);
    entry.text = text;
    return entry;
  } catch (const Json::exception& error) {
    return fail("it is not what kiln writes: {}", printable(error.what()));
  }
}

std::vector<probes::Lack> CacheEntry::new_among(std::vector<probes::Lack> here) const {
  // Where only a count is known, the same count after the same first ones has to do.
  if (here.size() == lacks.size() + unnamed_lacks && std::equal(lacks.begin(), lacks.end(), here.begin()))
    return {};
  std::erase_if(here, [&](const probes::Lack& lack) { return lack.is_of_driver() || has(lacks, lack); });
  return here;
}

// Programs run on all the minor releases of a system.
std::string system_of(const probes::Facts& facts) {
  const Strings release = split(field_of(read_value("/etc/os-release"), "VERSION_ID", '='), "\".");
  return fmt::format("{} {} {}", facts.os.id, release.empty() ? "rolling" : release[0],
                     facts.cpu.architecture);
}

StringMap adopted_versions(const store::Store& store, Strings modules) {
  StringMap versions;
  for (std::set<std::string> seen; !modules.empty();) {
    const std::string module = std::move(modules.back());
    modules.pop_back();
    if (!seen.insert(module).second) continue;
    const store::InstallRecord install =
        store::load_record(store.usable_tree(module)).value_or(store::InstallRecord{});
    if (!install.adopted.version.empty()) versions[module] = install.adopted.version;
    append(modules, install.spec.dependencies);
  }
  return versions;
}

}  // namespace kiln::build
