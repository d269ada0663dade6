#include "build/testing/junit_results.hpp"

#include <expat.h>

#include <memory>

namespace kiln::build {
namespace {

struct JunitReader {
  std::vector<TestCase> cases;
  std::string suite;
  bool in_case = false;
  bool not_run = false;

  void open(std::string_view element, const char** attributes) {
    const auto attribute = [&](std::string_view name) -> std::string {
      for (const char** pair = attributes; *pair != nullptr; pair += 2) {
        if (*pair == name) return pair[1];
      }
      return "";
    };
    using enum TestCase::Outcome;
    if (element == "testsuite") {
      suite = attribute("name");
    } else if (element == "testcase") {
      const std::string group = attribute("classname");
      const std::string name = attribute("name");
      cases.push_back({group.empty() || group == name ? name : group + "." + name});
      in_case = true;
      not_run = attribute("status") == "notrun";
    } else if (element == "failure" || element == "error") {
      if (!in_case) cases.push_back({suite});  // the suite itself could not be set up
      cases.back().outcome = failed;
    } else if (in_case && element == "skipped" && not_run && !attribute("message").starts_with("SKIP_")) {
      cases.back().outcome = failed;  // CTest says so of a case whose program or fixture is missing
    } else if (in_case && cases.back().outcome == passed &&
               (element == "skipped" || element.starts_with("flaky"))) {
      cases.back().outcome = element == "skipped" ? skipped : flaky;
    }
  }
};

}  // namespace

Result<std::vector<TestCase>> read_junit(const fs::path& file) {
  const std::string text = KILN_TRY(read_file(file));
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  JunitReader reader;
  XML_SetUserData(parser.get(), &reader);
  XML_SetElementHandler(
      parser.get(),
      [](void* data, const char* element, const char** attributes) {
        static_cast<JunitReader*>(data)->open(element, attributes);
      },
      [](void* data, const char* element) {
        if (element == std::string_view("testcase")) static_cast<JunitReader*>(data)->in_case = false;
      });
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) == XML_STATUS_OK)
    return std::move(reader.cases);
  return fail("{}:{}: {}", file.filename().string(), XML_GetCurrentLineNumber(parser.get()),
              XML_ErrorString(XML_GetErrorCode(parser.get())));
}

}  // namespace kiln::build
