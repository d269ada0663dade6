#include "diagnose/causes.hpp"

#include <vector>

namespace kiln {

const Cause& cause_named(std::string_view name) {
  static const std::vector<Cause> causes = {
      {"oom-host", "node", "out of host memory", "memlock process-limit",
       "Run fewer jobs at once (-j), or ask for more memory (Slurm: --mem). Check `ulimit -v` too."},
      {"oom-gpu", "node", "out of GPU memory", "",
       "Use a smaller batch or model, or a larger GPU, and look for other processes on the device. More host "
       "memory will not help."},
      {"killed", "unclear", "killed by SIGKILL; memory is suspected, not proven", "oom-host timeout",
       "Look for an OOM kill in `dmesg`, `sacct` or the cgroup's memory.events. A time limit or a person "
       "sends the same signal."},
      {"disk-full", "node", "out of disk space or quota", "",
       "Check `df -h`, `df -i` and your quota for the build folder, the prefix, TMPDIR and /dev/shm."},
      {"timeout", "unclear", "timed out", "oom-host",
       "Raise the time limit if the work was advancing; otherwise look for a hang in what ran last."},
      {"memlock", "node", "cannot lock memory", "",
       "Set `ulimit -l unlimited` for jobs (limits.conf, or LimitMEMLOCK for slurmd). More RAM will not "
       "help."},
      {"process-limit", "node", "too many processes, threads or open files", "",
       "Run fewer jobs or threads, or raise `ulimit -u`, `ulimit -n` or the cgroup's pids.max."},
      {"missing-dependency", "recipe", "a dependency is missing", "download cuda-driver",
       "Add what is named to the recipe's dependencies or osdependencies, or load its module."},
      {"compile-error", "recipe", "compile error", "disk-full",
       "Mend the first error, or use a compiler version and flags that this source supports."},
      {"link-error", "recipe", "link error", "disk-full",
       "Check the libraries on the link line, their order, and that one toolchain built them all."},
      {"compiler-crash", "unclear", "the compiler crashed", "oom-host killed disk-full illegal-instruction",
       "Try a lower optimisation level or another compiler version. If the crash moves between runs, test "
       "the node's memory."},
      {"illegal-instruction", "unclear", "illegal instruction", "",
       "The program may be built for a newer CPU. Build it on this node type, or lower -march."},
      {"cuda-driver", "node", "the GPU driver is missing, too old or unusable", "",
       "Check `nvidia-smi`, that the job was given a GPU, and that the driver supports this CUDA version."},
      {"cuda-arch", "recipe", "the GPU architecture is not supported", "",
       "Build for this GPU's compute capability, with a toolkit that supports it (CMAKE_CUDA_ARCHITECTURES, "
       "TORCH_CUDA_ARCH_LIST)."},
      {"checksum", "recipe", "checksum mismatch", "disk-full",
       "Delete the file and fetch it again. Change the checksum only once you know why the file changed."},
      {"download", "unclear", "download failed", "disk-full checksum permission",
       "Check the URL, the proxy and the certificates. For a node with no network, run `kiln fetch` "
       "elsewhere."},
      {"patch", "recipe", "a patch does not apply", "disk-full permission",
       "Check that the patch is for this version, its strip level, and that it is not applied already."},
      {"permission", "node", "permission denied", "",
       "Check the owner, mode and mount options of the path, or choose a prefix that you can write to."},
      {"test-failure", "recipe", "a test failed", "",
       "Run the failed test alone, and compare with a node where it passes."},
      {"none", "unclear", "no failure found", "", ""},
      {"unknown", "unclear", "failed for a reason that no rule knows", "",
       "Read the log around the lines shown."},
  };
  for (const auto& cause : causes) {
    if (cause.name == name) return cause;
  }
  return causes.back();
}

}  // namespace kiln
