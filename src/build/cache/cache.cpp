#include "build/cache/cache.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/http.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/preflight/work.hpp"
#include "build/source/fetch.hpp"
#include "probes/cpu.hpp"
#include "store/installed_inputs.hpp"

namespace kiln::build {
namespace {

constexpr Bytes kLargestEntry = 64 * kMiB;

bool is_url(const std::string& place) { return contains(place, "://"); }
fs::path downloads_of(const store::Store& store) { return store.state() / "cache"; }

std::string shown_place(const std::string& place) {
  static const Pattern credentials("://[^/@]+@");
  return credentials.replace(place, "://***@");
}

// Those whose code this CPU runs, the nearest first.
Strings cpus_served_by(const std::string& microarchitecture) {
  Strings cpus = probes::microarchitecture_names();
  std::erase_if(cpus, [&](const std::string& cpu) {
    return cpu == microarchitecture || !probes::descends_from(microarchitecture, cpu);
  });
  append(cpus, {microarchitecture, ""});
  return {cpus.rbegin(), cpus.rend()};
}

std::string how_it_differs(const CacheEntry& found, const CacheEntry& wanted, const std::string& cpu) {
  if (found.module != wanted.module) return "its entry is that of " + printable(found.module);
  if (found.install_dir != wanted.install_dir)
    return "it was built for the path " + printable(found.install_dir);
  if (found.system != wanted.system)
    return fmt::format("it was built on {}, and this is {}", printable(found.system), wanted.system);
  if (found.inputs.digest() != wanted.inputs.digest())
    return "its Inputs differ in " +
           printable(recipes::describe(recipes::changes_between(found.inputs, wanted.inputs)));
  if (!has(cpus_served_by(cpu), found.cpu))
    return fmt::format("it was built on a {} CPU, and this is {}", printable(found.cpu), cpu);
  return "";
}

}  // namespace

CacheReader::CacheReader(const Strings& places, std::vector<SigningKey> trusted, const store::Store& store,
                         const BuildOptions& options, const probes::Facts& facts)
    : places_{downloads_of(store)},
      trusted_(std::move(trusted)),
      store_(store),
      options_(options),
      facts_(facts) {
  for (const auto& place : places) {
    places_.push_back(place.substr(0, place.find_last_not_of('/') + 1));
    if (is_url(place) && options.offline) unreachable_[places_.back()] = "--offline forbids a download";
    if (!is_url(place) && !is_dir(place)) unreachable_[places_.back()] = "there is no such folder";
  }
}

// Empty when there is no such file.
Result<std::string> CacheReader::get(const std::string& place, const std::string& name) {
  if (unreachable_.contains(place)) return fail("{}", unreachable_.at(place));
  const std::string file = place + "/" + name;
  if (!is_url(place))
    return path_exists(file) || errno != ENOENT ? read_file(file, kLargestEntry) : std::string();
  const Fd body(memfd_create("entry", MFD_CLOEXEC));
  const auto done = download(file, body, kLargestEntry);
  // A bucket that may not be listed answers 403 for a file that it lacks.
  if (!done && (done.error().status == 404 || done.error().status == 403)) return std::string();
  if (!done) return fail("{}", unreachable_[place] = done.error().message);
  lseek(body.get(), 0, SEEK_SET);
  return read_all(body, kLargestEntry);
}

Result<CacheEntry> CacheReader::find(const std::string& place, const std::string& module,
                                     const InputsGiven& inputs_given) {
  const std::string last_text = KILN_TRY(get(place, module + "/" + kLastEntryFile));
  if (last_text.empty()) return fail("it does not have this module");
  const Result<CacheEntry> last = CacheEntry::from_signed_text(last_text, trusted_);
  const std::string& cpu = facts_.cpu.microarchitecture;
  const auto wanted_like = [&](const recipes::Inputs& earlier) {
    return CacheEntry{module, inputs_given(earlier), store_.tree(module), system_of(facts_)};
  };
  const auto fitting = [&](Result<CacheEntry> entry) -> Result<CacheEntry> {
    if (!entry) return entry;
    if (const std::string why = how_it_differs(*entry, wanted_like(entry->inputs), cpu); !why.empty())
      return fail("{}", why);
    entry->folder = place + "/" + module;
    return entry;
  };
  Result<CacheEntry> found = fitting(last);
  // An entry's name is a digest of its Inputs, by the algorithm of the kiln that built it.
  recipes::Inputs known_files = last ? last->inputs : recipes::Inputs{};
  std::erase_if(known_files.items,
                [](const recipes::Input& input) { return input.kind != recipes::InputKind::file; });
  for (const int algorithm : {recipes::kInputsAlgorithm, recipes::kFirstAlgorithm}) {
    if (found) break;
    CacheEntry wanted = wanted_like({known_files.items, algorithm});
    for (const auto& served : cpus_served_by(cpu)) {
      if (found) break;
      wanted.cpu = served;
      if (const std::string text = KILN_TRY(get(place, module + "/" + wanted.file_name())); !text.empty())
        found = fitting(CacheEntry::from_signed_text(text, trusted_));
    }
  }
  return found;
}

void CacheReader::choose_archives(recipes::Plan& plan, const recipes::BuildChoices& choices) {
  store::InstalledInputs to_be(store_, plan);
  for (recipes::PlannedModule& planned : plan) {
    if (work_for(planned, store_, options_) != Work::build || interrupted()) continue;
    const Fetcher fetcher(*planned.recipe, store_, options_);
    const InputsGiven inputs_given = [&](const recipes::Inputs& earlier) {
      return to_be.complete(
          recipes::own_inputs_of(*planned.recipe, choices.with(planned.own), fetcher.contents_since(earlier)),
          *planned.recipe, planned.all_dependencies(), earlier);
    };
    Strings reasons;
    for (const auto& place : (planned.requested && options_.rebuild) ? Strings{} : places_) {
      if (planned.cached) break;
      auto entry = find(place, planned.module, inputs_given);
      if (entry)
        planned.cached = std::make_shared<const CacheEntry>(*std::move(entry));
      else if (place != places_[0])
        reasons.push_back(shown_place(place) + ": " + entry.error().message);
    }
    if (!planned.cached) planned.cache_miss = join(reasons, "; ");
    to_be.expect(planned.module, planned.cached ? planned.cached->inputs : inputs_given({}),
                 planned.dependencies);
  }
}

Result<> download_archive(const CacheEntry& entry, const store::Store& store) {
  if (!is_url(entry.folder)) return {};
  const fs::path dir = downloads_of(store) / entry.module;
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(dir, ".download-"));
  const std::string url = entry.folder + "/" + entry.archive_name();
  const auto done =
      download(url, KILN_TRY(open_file(scratch.path() / "file", O_WRONLY | O_CREAT)), entry.size);
  if (!done) return fail("{}: {}", shown_place(url), done.error().message);
  KILN_TRY(move_path(scratch.path() / "file", dir / entry.archive_name()));
  return write_file(dir / kLastEntryFile, entry.text);
}

Result<> take_archive(const CacheEntry& entry, const store::Store& store, const fs::path& file) {
  const fs::path downloads = downloads_of(store) / entry.module;
  const bool is_download = is_url(entry.folder) || entry.folder == downloads;
  const fs::path source = (is_download ? downloads : fs::path(entry.folder)) / entry.archive_name();
  std::error_code error;
  const auto size = static_cast<Bytes>(fs::file_size(source, error));
  if (!error && size == entry.size) fs::copy_file(source, file, error);
  if (is_download) (void)remove_tree(downloads);
  if (error) return fail("cannot copy {}: {}", source.string(), error.message());
  if (size != entry.size)
    return fail("the archive has {} bytes, and the one that was signed had {}", size, entry.size);
  if (KILN_TRY(sha256_of_file(file)) != entry.sha256)
    return fail("the archive is not the one that was signed");
  return {};
}

}  // namespace kiln::build
