#include "store/contents/paths_run.hpp"

#include <doctest/doctest.h>

namespace kiln::store {
namespace {

// The paths that a script is sure to need.
std::string needed_in(const std::vector<PathRun>& runs) {
  Strings paths;
  for (const PathRun& run : runs) {
    if (run.is_certain && run.as != PathRun::As::argument && run.path.starts_with("/"))
      paths.push_back(run.path);
  }
  return join(paths, " ");
}

}  // namespace

TEST_CASE("a_shell_script_is_sure_to_need_only_what_no_condition_guards") {
  for (const auto& [script, needed] :
       StringMap{{"exec /a/x \"$@\"", "/a/x"},
                 {"/a/x -v; \"/a b/y\" | /a/z", "/a/x /a b/y /a/z"},
                 {"A=1 exec env B=2 \\\n  $ROOT/x --log /a/new >/a/out", "/a/x"},
                 {"H=\"$(dirname \"$0\")\"\nexec \"${H}/../x\"", "/a/bin/../x"},
                 {"export H=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" >/dev/null && pwd -P); $H/x",
                  "/a/bin/../x"},
                 {"H=`readlink -f $0`; exec ${H%/*}/x", "/a/bin/x"},
                 {"cd /b && ./x", "/b /b/x"},
                 {"cd /b || exit\npython3 -u x.py", "/b /b/x.py"},
                 {". /a/env.sh\n$JAVA -Xmx1g -jar /a/x.jar", "/a/env.sh /a/x.jar"},
                 {"case $1 in\n/a/y) echo help; exit 0;;\nesac\n[ $# = 1 ] || exit 2\n/a/x", "/a/x"},
                 {"exec /a/x\n/a/y", "/a/x"},
                 {"python -m /a/x; sh -c /a/y; echo /a/z # /a/w", ""},
                 {"if true; then\n/a/x\nfi\nf() {\n/a/y\n}\nfunction g {\n/a/z\n}", ""},
                 {"[ -f /a/x ] &&\n. /a/x\n/a/y || true\n. /a/z 2>/dev/null", ""},
                 {"[ -x /a/x ] || exit 0\n/a/x", ""},
                 {"if true; then exec other; fi\nexec /a/x", ""},
                 {"cat <<-'END'\n/a/x\n\tEND\necho \"\n/a/y\n\"", ""},
                 {"D=/a\n[ -d /b ] && D=/b\n$D/x; /a/$ARCH/x; /a/*/x; ${E:-/a}/x", ""},
                 {"'$(\"${`<<", ""}}) {
    const std::string shown = script;
    INFO(shown);
    CHECK(needed_in(paths_run_by_shell(script, "/a/bin/t", {{"0", "/a/bin/t"}, {"ROOT", "/a"}})) == needed);
  }
}

TEST_CASE("other_code_is_sure_to_need_what_it_starts_at_its_top_level") {
  CHECK(needed_in(paths_run_by_code("os.execv('/a/x', [])\nexec \"/a/y\", @ARGV;\n  os.system('/a/z')\n"
                                    "system('/a/w') if $w;\nprint('/a/v')")) == "/a/x /a/y");
}

}  // namespace kiln::store
