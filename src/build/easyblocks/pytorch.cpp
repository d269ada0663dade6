#include "build/easyblock.hpp"
#include "build/easyblocks/pytorch_settings.hpp"
#include "build/toolchain_variables.hpp"

namespace kiln {
namespace {

// The workspace with PyTorch's settings among its variables.
Result<Workspace> with_settings(const Workspace& w) {
  Workspace set_up = w;
  for (const auto& [name, value] : KILN_TRY(pytorch_settings(w))) set_up.environment[name] = value;
  set_up.environment["MAX_JOBS"] = std::to_string(w.jobs);
  return set_up;
}

// The summary is silent on this. A bundled Gloo has written its header by now.
bool gloo_has_verbs(const Workspace& w) {
  const auto command = w.command(
      "printf '#include <gloo/config.h>\\n#if !GLOO_HAVE_TRANSPORT_IBVERBS\\n#error no verbs\\n#endif\\n' | "
      "${CXX:-c++} -xc++ -fsyntax-only -Ibuild/third_party/gloo -");
  const auto watched = command.and_then([&](const ShellCommand& check) { return w.runner.run(check); });
  return watched && watched->outcome.ok();
}

Result<> configure_pytorch(Workspace& w) {
  // Without --cmake it would keep the settings of an earlier attempt.
  KILN_TRY(KILN_TRY(with_settings(w))
               .shell(w.with_options("config", "%(python)s setup.py build --cmake --cmake-only")));
  const Environment settings = KILN_TRY(pytorch_settings(w));
  Strings faults = KILN_TRY(switched_off_in(read_tail(w.runner.log_file(), kMiB), settings));
  if (settings.at("USE_IBVERBS") == "1" && settings.at("USE_GLOO") == "1" && !gloo_has_verbs(w))
    faults.emplace_back("Gloo has no verbs transport");
  if (faults.empty()) return {};
  return w.runner.failed("missing-dependency",
                         "PyTorch has switched off what the recipe asks for: " + join(faults, "; "),
                         "the warnings above its summary in the log say what it could not find");
}

// It gives the module what PyTorch/system does, so that whatever builds on one builds on the other.
Result<> describe_pytorch(Workspace& w) {
  const fs::path package = w.install_dir / KILN_TRY(w.expand("lib/python%(pyshortver)s/site-packages/torch"));
  ShellCommand command = KILN_TRY(w.command(
      fmt::format(
          "PYTHONPATH={}${{PYTHONPATH:+:$PYTHONPATH}} %(python)s -c "
          "'import torch; print(int(torch.compiled_with_cxx11_abi()), torch.version.cuda or \"none\")'",
          shell_quote(package.parent_path())),
      w.install_dir));
  command.stdout_file = w.build_dir / ".described";
  KILN_TRY(w.runner.shell(command));
  const Strings words = split(KILN_TRY(read_file(command.stdout_file)));
  if (words.size() != 2) return fail("the installed PyTorch does not describe itself");
  w.adopted.vars = {{"PYTORCH_INCLUDE_DIR", package / "include"},
                    {"PYTORCH_LIBRARY_DIR", package / "lib"},
                    {"PYTORCH_CXX11_ABI", words[0]},
                    {"PYTORCH_CUDA_VERSION", words[1]}};
  w.adopted.paths = {{"CMAKE_PREFIX_PATH", {package}}};
  if (!root_of(w.environment, "Python").empty()) return {};
  return forward_program(w, "python3", w.templates["python"]);
}

Result<> install_pytorch(Workspace& w) {
  Workspace set_up = KILN_TRY(with_settings(w));
  KILN_TRY(python_package(w.recipe).install(set_up));
  if (!w.recipe.texts("pytorch_tests").empty())
    KILN_TRY(copy_tree(w.start_dir / "test", w.tree / "share/pytorch/test"));
  return describe_pytorch(w);
}

// From a copy, because the suite writes beside its files.
TestSpec upstream_test(const Recipe& recipe, const std::string& name) {
  return {.name = name,
          .run = fmt::format("cp -r %(installdir)s/share/pytorch/test .; chmod -R u+w test; cd test\n"
                             "%(python)s -m pytest -q -p no:cacheprovider --junitxml=../results.xml {}",
                             shell_quote(name + ".py")),
          .tier = "model",
          .timeout_seconds = 2 * 3600,
          .junit = "results.xml",
          .known_failures = recipe.texts("known_failures"),
          .retries = 1};
}

}  // namespace

Easyblock pytorch(const Recipe& recipe) {
  Easyblock block = python_package(recipe);
  block.configure = configure_pytorch;
  block.build = [](Workspace& w) -> Result<> {
    return KILN_TRY(with_settings(w)).shell(w.with_options("build", "%(python)s setup.py build"));
  };
  block.install = install_pytorch;
  block.tools = {"cmake", "ninja", "c++"};
  block.imported_name = "torch";
  block.compiles_for_gpus = !recipe.keys["requires"]["cuda"]["toolkit"].is_null() ||
                            std::any_of(recipe.dependencies.begin(), recipe.dependencies.end(),
                                        [](const Dependency& one) { return one.name == "CUDA"; });
  // A product shows that BLAS is linked; the files are what C++ code needs.
  block.sanity_commands = {
      "%(python)s -c 'import torch; assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64 ** 3'",
      R"(ls "$PYTORCH_LIBRARY_DIR"/lib{c10,torch,torch_cpu}.so "$PYTORCH_INCLUDE_DIR/torch/library.h")"};
  for (const auto& name : recipe.texts("pytorch_tests")) block.tests.push_back(upstream_test(recipe, name));
  return block;
}

}  // namespace kiln
