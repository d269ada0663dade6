#include <doctest/doctest.h>

#include "build/preflight/plan_inputs.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln {

// Each line has a recipe for one easyblock, and the digest that kiln wrote into a lock at commit 37ce0f3.
TEST_CASE("every_released_easyblock_still_gives_the_digest_that_its_installs_have") {
  FakeSite site;
  site.options.choices.optarch = "GENERIC";
  site.options.choices.cuda_compute_capabilities = {"8.0"};
  for (const auto& line :
       split(read_file(KILN_SOURCE_DIR "/tests/released/37ce0f3/easyblocks.jsonl").value(), "\n")) {
    const Json entry = Json::parse(line);
    const recipes::RecipePtr recipe = site.recipe(site.write("one.yaml", entry.at("recipe").dump()));
    const auto planned = build::planned_inputs({{recipe->module(), recipe}}, site.store, site.options,
                                               site.options.choices_on(site.facts));
    INFO("Installs of kiln 0.1.0 with the easyblock ", recipe->easyblock,
         " would be outdated. See recipes/released/README.md.");
    CHECK(planned.at(recipe->module()).first_digests().own == entry.at("own_inputs").get<std::string>());
  }
}

}  // namespace kiln
