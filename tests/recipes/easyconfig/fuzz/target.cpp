// libFuzzer's entry point for the evaluator. scripts/fuzz builds and runs it.

#include "recipes/easyconfig/easyconfig.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto constants = [](const std::string& name) {
    kiln::Value value;
    if (name == "SYSTEM") value.set("name", kiln::Value::of("system"));
    if (name.starts_with("S") && value.is_null()) value = kiln::Value::of("%(name)s.tar.gz");
    value.key = name;
    value.plain = true;
    return value;
  };
  const auto result = kiln::recipes::evaluate_easyconfig({data, size}, "fuzzed.eb", constants);
  if (!result && (result.error().line < 1 || result.error().message.empty())) std::abort();
  return 0;
}
