#include <doctest/doctest.h>

#include "base/json.hpp"
#include "governor/memory/history.hpp"
#include "report/record/record.hpp"
#include "store/journal.hpp"

namespace kiln {

namespace {

const fs::path kReleased = KILN_SOURCE_DIR "/tests/released/0.1.0";

// What the file says that the value, written again, does not.
Strings lost_from(const fs::path& file, const Json& value) {
  const Json before = read_json_document(file).value().flatten();
  const Json now = with_schema(value).flatten();
  Strings lost;
  for (const auto& entry : before.items()) {
    if (!now.contains(entry.key()) || now[entry.key()] != entry.value()) lost.push_back(entry.key());
  }
  return lost;
}

template <typename T>
std::string lost_in(const fs::path& file) {
  return join(lost_from(file, load_document<T>(file).value()), " ");
}

}  // namespace

TEST_CASE("released_records_reports_and_facts_open_whole") {
  for (const char* module : {"greet/1.0", "suite/2.0"})
    CHECK(lost_in<store::InstallRecord>(store::record_file(kReleased / "apps/software" / module)).empty());
  CHECK(lost_in<report::BuildRecord>(kReleased / "report.json").empty());
  CHECK(join(lost_from(kReleased / "facts.json", probes::load_facts(kReleased / "facts.json").value()), " ")
            .empty());
}

TEST_CASE("a_released_manifest_journal_and_history_open_whole") {
  const fs::path tree = kReleased / "apps/software/greet/1.0";
  CHECK(store::load_manifest(tree).value() == store::manifest_of(tree));
  const store::Journal journal = store::open_journals(store::Store::under(kReleased / "apps")).at(0);
  CHECK((journal.module == "slow/1.0" && journal.had_tree && journal.software == "/srv/apps/software"));
  const fs::path file = kReleased / "apps/.kiln/memory/half.json";
  CHECK(governor::MemoryHistory::load(file)->need_of("half-src/one.c") ==
        read_json_document(file)->at("peaks").at(0).at(1));
}

}  // namespace kiln
