#include "build/slurm/job_folder.hpp"

namespace kiln::build {

Result<> JobFolder::write_script(const Strings& argv, const fs::path& working_dir,
                                 const std::vector<JobFolder>& after) const {
  // sbatch looks for #SBATCH lines only above the first command, so no argument can pass for one.
  std::string text = fmt::format("#!/bin/sh\nset -e\ncd {}\n", shell_quote(working_dir));
  for (const auto& earlier : after) text += fmt::format("ls {} >/dev/null\n", shell_quote(earlier.record()));
  return write_file(script(), text + fmt::format("exec {}\n", shell_join(argv)), Executable::yes);
}

}  // namespace kiln::build
