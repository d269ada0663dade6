#include "site/cpu_targets.hpp"

#include "probes/cpu.hpp"

namespace kiln::site {
namespace {

constexpr std::string_view kLoginScript = R"sh(# shellcheck shell=sh
# Written by kiln sync. Source it at login. It puts the best tree that this node can run on the MODULEPATH, and
# names it in KILN_TREE. Set KILN_TARGET to choose one yourself.
kiln_flags=" $(uname -m) $(sed -n -e '/^$/q' -e 's/^flags[^:]*://p' -e 's/^Features[^:]*://p' /proc/cpuinfo) "
kiln_gpus={}
KILN_TREE=

# Takes the name, the modules, a pattern of the GPUs that it serves, and the flags that it needs.
kiln_try() {{
  [ -z "$KILN_TREE" ] && [ -d "$2" ] || return 0
  kiln_name=$1 kiln_modules=$2
  if [ -n "${{KILN_TARGET:-}}" ]; then
    [ "$KILN_TARGET" = "$1" ] || return 0
  else
    if [ -n "$3" ] && {{ [ -z "$kiln_gpus" ] || echo "$kiln_gpus" | grep -qvxE "$3"; }}; then return 0; fi
    shift 3
    for kiln_flag; do
      case $kiln_flags in *" $kiln_flag "*) ;; *) return 0 ;; esac
    done
  fi
  KILN_TREE=$kiln_name
  case :${{MODULEPATH:-}}: in *":$kiln_modules:"*) ;; *) MODULEPATH=$kiln_modules${{MODULEPATH:+:$MODULEPATH}} ;; esac
}}

# A job inherits the tree of the node that submitted it.
kiln_forget() {{ MODULEPATH=$(echo "${{MODULEPATH:-}}" | tr : '\n' | {{ grep -vF "$1" || true; }} | paste -sd : -); }}

{}
[ -n "$KILN_TREE" ] || echo "No tree of this site's software fits this node${{KILN_TARGET:+ and KILN_TARGET=$KILN_TARGET}}." >&2
export KILN_TREE MODULEPATH
unset kiln_flags kiln_gpus kiln_name kiln_modules kiln_flag
unset -f kiln_try kiln_forget
)sh";

// Machine code runs on later GPUs of the same generation, unless it is for one model alone, like 9.0a.
std::string pattern_of_capabilities(const Strings& capabilities) {
  Strings patterns;
  for (const auto& capability : capabilities) {
    const Strings parts = split(capability, ".af");
    if (parts.size() == 2)
      patterns.push_back(parts[0] + "[.]" + (capability.ends_with("a") ? parts[1] : "[" + parts[1] + "-9]"));
  }
  return join(patterns, "|");
}

}  // namespace

Result<std::string> compiler_flags_for(const std::string& cpu) {
  static const StringMap other_names{
      {"zen", "znver1"},         {"icelake", "icelake-server"}, {"mic_knl", "knl"},
      {"k10", "amdfam10"},       {"bulldozer", "bdver1"},       {"piledriver", "bdver2"},
      {"steamroller", "bdver3"}, {"excavator", "bdver4"},       {"thunderx2", "thunderx2t99"}};
  if (!has(probes::microarchitecture_names(), cpu))
    return fail("kiln knows no CPU '{}'; give the target a 'cpu', as `kiln probe` names it{}", cpu,
                suggestion(cpu, probes::microarchitecture_names()));
  if (cpu.starts_with("armv") || probes::descends_from(cpu, "ppc64") || probes::descends_from(cpu, "ppc64le"))
    return fail("a login cannot tell a {} CPU by its flags; give such nodes a site file of their own", cpu);
  if (cpu == "aarch64") return "-march=armv8-a";
  const std::string name = other_names.contains(cpu)
                               ? other_names.at(cpu)
                               : replace_all(replace_all(cpu, "zen", "znver"), "_", "-");
  return (probes::descends_from(cpu, "aarch64") ? "-mcpu=" : "-march=") + name;
}

std::string cpu_in_login_script(const std::string& script, const std::string& target) {
  std::string best;
  for (const auto& line : split(script, "\n")) {
    if (!line.starts_with("kiln_try " + shell_quote(target) + " ")) continue;
    for (const auto& cpu : probes::microarchitecture_names()) {
      const Strings flags = probes::flags_of_cpu(cpu);
      if (line.ends_with(" " + join(flags, " ")) &&
          (best.empty() || flags.size() > probes::flags_of_cpu(best).size()))
        best = cpu;
    }
  }
  return best;
}

std::string login_script(std::vector<TargetTree> trees) {
  std::stable_sort(trees.begin(), trees.end(), [](const TargetTree& a, const TargetTree& b) {
    return probes::flags_of_cpu(a.cpu).size() > probes::flags_of_cpu(b.cpu).size();
  });
  std::string forgetting;
  std::string with_gpus;
  std::string without;
  std::string last_resorts;  // a tree for GPUs serves a node that has none, such as a login node
  for (const TargetTree& tree : trees) {
    const auto line = [&](const std::string& gpus) {
      return fmt::format("kiln_try {} {}\n", shell_join({tree.name, tree.modules, gpus}),
                         join(probes::flags_of_cpu(tree.cpu), " "));
    };
    forgetting += "kiln_forget " +
                  shell_quote(tree.modules.filename() == "Core" ? tree.modules.parent_path() : tree.modules) +
                  "\n";
    (tree.capabilities.empty() ? without : with_gpus) += line(pattern_of_capabilities(tree.capabilities));
    if (!tree.capabilities.empty()) last_resorts += "[ -n \"$kiln_gpus\" ] || " + line("");
  }
  const std::string ask =
      "$(timeout 5 nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || kiln_gpus=";
  return fmt::format(kLoginScript, with_gpus.empty() ? "" : ask,
                     forgetting + with_gpus + without + last_resorts);
}

}  // namespace kiln::site
