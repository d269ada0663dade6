#include "governor/memory/own_cgroup.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln::governor {
namespace {

Result<> write_control(const fs::path& file, const std::string& text) {
  if (write_all(KILN_TRY(open_file(file, O_WRONLY)), text)) return {};
  return fail_errno(fmt::format("cannot write {} to {}", text, file.string()));
}

}  // namespace

Result<std::unique_ptr<OwnCgroup>> OwnCgroup::create(const fs::path& parent, Bytes limit) {
  const bool v2 = path_exists(parent / "cgroup.subtree_control");
  if (!v2 && !path_exists(parent / "memory.limit_in_bytes"))
    return fail("{} is not a memory cgroup", parent.string());
  if (v2 && !has(split(read_value(parent / "cgroup.subtree_control")), "memory")) {
    if (const auto enabled = write_control(parent / "cgroup.subtree_control", "+memory"); !enabled) {
      return fail("{}; it needs the memory controller, and no processes of its own", enabled.error().message);
    }
  }
  const fs::path dir = parent / fmt::format("kiln-{}", getpid());
  if (mkdir(dir.c_str(), 0755) != 0) return fail_errno("cannot create " + dir.string());
  auto own = std::make_unique<OwnCgroup>(probes::Cgroup{v2 ? 2 : 1, {dir}});
  KILN_TRY(write_control(dir / (v2 ? "memory.max" : "memory.limit_in_bytes"), std::to_string(limit)));
  return own;
}

OwnCgroup::~OwnCgroup() { rmdir(cgroup_.dirs.front().c_str()); }

}  // namespace kiln::governor
