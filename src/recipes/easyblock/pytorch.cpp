
#include "recipes/easyblock/adopt.hpp"
#include "recipes/easyblock/python.hpp"
#include "recipes/easyblock/pytorch_settings.hpp"

namespace kiln::recipes {
namespace {

constexpr TextsSetting kPytorchTests{"pytorch_tests", Stage::install,
                                     "Files of its `test` folder, without `.py`, to run as model-tier tests"};
constexpr TextsSetting kKnownFailures{"known_failures", Stage::checks, "Cases of those that may fail"};

// With PyTorch's settings among its variables.
Result<Context> with_settings(const Context& c) {
  Context set_up = c;
  for (const auto& [name, value] : KILN_TRY(pytorch_settings(c))) set_up.environment[name] = value;
  set_up.environment["MAX_JOBS"] = std::to_string(c.jobs);
  return set_up;
}

Fault switched_off(const std::string& what) {
  return {Cause::missing_dependency, "PyTorch has switched off what the recipe asks for: " + what,
          "the warnings above its summary in the log say what it could not find"};
}

Result<Actions> configure_pytorch(const Context& c) {
  const Environment settings = KILN_TRY(pytorch_settings(c));
  // Without --cmake it would keep the settings of an earlier attempt.
  Actions actions =
      KILN_TRY(KILN_TRY(with_settings(c))
                   .run(c.around(c.recipe.configure, "%(python)s setup.py build --cmake --cmake-only")));
  const auto check_summary = [settings](const action::Aftermath& after) -> Result<Actions> {
    const Strings faults = KILN_TRY(switched_off_in(read_tail(after.log, kMiB), settings));
    return faults.empty() ? Actions{} : Actions{action::Stop{switched_off(join(faults, "; "))}};
  };
  actions.emplace_back(action::Later{"fail if its summary shows a setting switched off", check_summary});
  if (settings.at("USE_IBVERBS") != "1" || settings.at("USE_GLOO") != "1") return actions;
  // The summary is silent on this. A bundled Gloo has written its header by now.
  action::Run check = KILN_TRY(c.command(
      "printf '#include <gloo/config.h>\\n#if !GLOO_HAVE_TRANSPORT_IBVERBS\\n#error no verbs\\n#endif\\n' | "
      "${CXX:-c++} -xc++ -fsyntax-only -Ibuild/third_party/gloo -"));
  check.fault = switched_off("Gloo has no verbs transport");
  actions.emplace_back(check);
  return actions;
}

// It gives the module what PyTorch/system does, so that whatever builds on one builds on the other.
Result<Actions> describe_pytorch(const Context& c) {
  const fs::path package = c.install_dir / KILN_TRY(c.expand("lib/python%(pyshortver)s/site-packages/torch"));
  const auto provide = [package, version = c.recipe.version](const std::string& answer) -> Result<Actions> {
    const Strings words = split(answer);
    if (words.size() != 2) return fail("the installed PyTorch does not describe itself");
    return Actions{action::Provide{{.version = version,
                                    .vars = {{"PYTORCH_INCLUDE_DIR", package / "include"},
                                             {"PYTORCH_LIBRARY_DIR", package / "lib"},
                                             {"PYTORCH_CXX11_ABI", words[0]},
                                             {"PYTORCH_CUDA_VERSION", words[1]}},
                                    .paths = {{"CMAKE_PREFIX_PATH", {package}}}}}};
  };
  return ask(
      c,
      fmt::format(
          "PYTHONPATH={}${{PYTHONPATH:+:$PYTHONPATH}} %(python)s -c "
          "'import torch; print(int(torch.compiled_with_cxx11_abi()), torch.version.cuda or \"none\")'",
          shell_quote(package.parent_path())),
      c.install_dir, provide);
}

Result<Actions> install_pytorch(const Context& c) {
  Actions actions = KILN_TRY(python_package().make(c.recipe).install(KILN_TRY(with_settings(c))));
  if (!c.recipe.get(kPytorchTests).empty())
    actions.emplace_back(action::Copy{c.start_dir / "test", c.install_dir / "share/pytorch/test"});
  append(actions, KILN_TRY(describe_pytorch(c)));
  for (const auto& name : root_of(c.environment, "Python").empty() ? Strings{"python", "python3"} : Strings{})
    actions.push_back(forward_program(c, name, value_of(c.templates, "python")));
  return actions;
}

// From a copy, because the suite writes beside its files.
TestSpec upstream_test(const Recipe& recipe, const std::string& name) {
  return {.name = name,
          .run = fmt::format("cp -r %(installdir)s/share/pytorch/test .; chmod -R u+w test; cd test\n"
                             "%(python)s -m pytest -q -p no:cacheprovider --junitxml=../results.xml {}",
                             shell_quote(name + ".py")),
          .tier = Tier::model,
          .timeout_seconds = 2 * 3600,
          .junit = "results.xml",
          .known_failures = recipe.get(kKnownFailures),
          .retries = 1};
}

Easyblock with_setup_py(const Recipe& recipe) {
  Easyblock block = python_package().make(recipe);
  block.configure = configure_pytorch;
  block.build = [](const Context& c) -> Result<Actions> {
    return KILN_TRY(with_settings(c)).run(c.around(c.recipe.build, "%(python)s setup.py build"));
  };
  if (block.test)
    block.test = [test = block.test](const Context& c) -> Result<Actions> {
      return test(KILN_TRY(with_settings(c)));
    };
  block.install = install_pytorch;
  block.tracks_changes = true;
  block.tools = {"cmake", "ninja", "c++"};
  block.imported_name = "torch";
  block.compiles_for_gpus = !recipe.requirements["cuda"]["toolkit"].is_null() || recipe.depends_on("CUDA");
  // A product shows that BLAS is linked; the files are what C++ code needs.
  block.sanity_commands = {
      "%(python)s -c 'import torch; assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64 ** 3'",
      R"(ls "$PYTORCH_LIBRARY_DIR"/lib{c10,torch,torch_cpu}.so "$PYTORCH_INCLUDE_DIR/torch/library.h")"};
  for (const auto& name : recipe.get(kPytorchTests)) block.tests.push_back(upstream_test(recipe, name));
  return block;
}

}  // namespace

EasyblockKind pytorch() {
  return {"PyTorch",
          with_setup_py,
          {&kBlas, &kSystemLibraries, &kCustomOptions, &kPytorchTests, &kKnownFailures,
           python_package().parameter("testinstall")}};
}

}  // namespace kiln::recipes
