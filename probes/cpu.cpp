#include "probes/cpu.hpp"

#include <set>

#include "base/pattern.hpp"

namespace kiln::probes {
namespace {

struct Microarchitecture {
  std::string_view name;
  std::string_view parents;
  std::string_view maker;     // empty for a generic level; on Arm, "implementer:part"
  std::string_view features;  // the flags of /proc/cpuinfo that it adds to its parents'
};

// The names and their lineage are archspec's. Parents come before their children.
constexpr Microarchitecture kMicroarchitectures[] = {
    {"x86_64", "", "", ""},
    {"x86_64_v2", "x86_64", "", "cx16 lahf_lm mmx sse sse2 ssse3 sse4_1 sse4_2 popcnt"},
    {"x86_64_v3", "x86_64_v2", "", "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"},
    {"x86_64_v4", "x86_64_v3", "", "avx512f avx512bw avx512cd avx512dq avx512vl"},
    {"nocona", "x86_64", "intel", "mmx sse sse2"},
    {"core2", "nocona", "intel", "ssse3"},
    {"nehalem", "core2 x86_64_v2", "intel", ""},
    {"westmere", "nehalem", "intel", "aes pclmulqdq"},
    {"sandybridge", "westmere", "intel", "avx"},
    {"ivybridge", "sandybridge", "intel", "rdrand f16c"},
    {"haswell", "ivybridge x86_64_v3", "intel", ""},
    {"broadwell", "haswell", "intel", "rdseed adx"},
    {"skylake", "broadwell", "intel", "clflushopt xsavec xsaveopt"},
    {"mic_knl", "broadwell", "intel", "avx512f avx512pf avx512er avx512cd"},
    {"skylake_avx512", "skylake x86_64_v4", "intel", "clwb"},
    {"cannonlake", "skylake x86_64_v4", "intel", "avx512vbmi avx512ifma sha_ni"},
    {"cascadelake", "skylake_avx512", "intel", "avx512_vnni"},
    {"icelake", "cascadelake cannonlake", "intel",
     "rdpid gfni avx512_vbmi2 avx512_vpopcntdq avx512_bitalg vpclmulqdq vaes"},
    {"sapphirerapids", "icelake", "intel",
     "avx512_bf16 cldemote movdir64b movdiri serialize waitpkg amx_bf16 amx_tile amx_int8"},
    {"alderlake", "skylake", "intel",
     "avx_vnni sha_ni clwb rdpid gfni vaes vpclmulqdq movdiri movdir64b serialize waitpkg"},
    {"arrowlake", "alderlake", "intel", "avx_ifma avx_ne_convert avx_vnni_int8 cmpccxadd"},
    {"arrowlake_s", "arrowlake", "intel", "avx_vnni_int16 sha512 sm3 sm4"},
    {"k10", "x86_64", "amd", "mmx sse sse2 sse4a abm cx16 3dnow 3dnowext"},
    {"bulldozer", "x86_64_v2", "amd", "sse4a xsave abm avx xop fma4 aes pclmulqdq"},
    {"piledriver", "bulldozer", "amd", "bmi1 f16c fma tbm"},
    {"steamroller", "piledriver", "amd", "fsgsbase"},
    {"excavator", "steamroller x86_64_v3", "amd", ""},
    {"zen", "x86_64_v3", "amd", "fsgsbase rdseed clzero aes pclmulqdq sse4a xsavec xsaveopt clflushopt"},
    {"zen2", "zen", "amd", "clwb"},
    {"zen3", "zen2", "amd", "vaes vpclmulqdq pku"},
    {"zen4", "zen3 x86_64_v4", "amd",
     "gfni flush_l1d avx512ifma avx512_bf16 avx512vbmi avx512_vbmi2 avx512_vnni avx512_bitalg "
     "avx512_vpopcntdq"},
    {"zen5", "zen4", "amd", "avx512_vp2intersect avx_vnni movdir64b movdiri tsc_adjust"},
    {"ppc64", "", "", ""},
    {"power7", "ppc64", "ibm", ""},
    {"power8", "power7", "ibm", ""},
    {"power9", "power8", "ibm", ""},
    {"power10", "power9", "ibm", ""},
    {"ppc64le", "", "", ""},
    {"power8le", "ppc64le", "ibm", ""},
    {"power9le", "power8le", "ibm", ""},
    {"power10le", "power9le", "ibm", ""},
    {"aarch64", "", "", ""},
    {"armv8.1a", "aarch64", "", ""},
    {"armv8.2a", "armv8.1a", "", ""},
    {"armv8.3a", "armv8.2a", "", ""},
    {"armv8.4a", "armv8.3a", "", ""},
    {"armv8.5a", "armv8.4a", "", ""},
    {"armv8.6a", "armv8.5a", "", ""},
    {"armv9.0a", "armv8.5a", "", ""},
    {"armv9.2a", "armv9.0a armv8.6a", "", ""},
    {"thunderx2", "armv8.1a", "0x43:0x0af",
     "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics cpuid asimdrdm"},
    {"a64fx", "armv8.2a", "0x46:0x001",
     "fp asimd evtstrm sha1 sha2 crc32 atomics cpuid asimdrdm fphp asimdhp fcma dcpop sve"},
    {"cortex_a72", "aarch64", "0x41:0xd08", "fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid"},
    {"neoverse_n1", "cortex_a72 armv8.2a", "0x41:0xd0c", "atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"},
    {"neoverse_v1", "neoverse_n1 armv8.4a", "0x41:0xd40",
     "jscvt fcma sha3 sha512 sve asimdfhm dit uscat ilrcpc flagm dcpodp svei8mm svebf16 i8mm bf16 dgh "
     "rng"},
    {"neoverse_v2", "neoverse_n1 armv9.0a", "0x41:0xd4f",
     "jscvt fcma sha3 sha512 sve asimdfhm uscat ilrcpc flagm sb dcpodp sve2 flagm2 frint svei8mm "
     "svebf16 i8mm bf16"},
    {"neoverse_n2", "neoverse_n1 armv9.0a", "0x41:0xd49",
     "jscvt fcma sha3 sha512 sve asimdfhm uscat ilrcpc flagm sb dcpodp sve2 flagm2 frint svei8mm "
     "svebf16 i8mm bf16"},
    {"ampere1", "neoverse_n1 armv8.6a", "0xc0:0xac3",
     "jscvt fcma sha3 sha512 asimdfhm dit uscat ilrcpc flagm ssbs sb paca pacg dcpodp flagm2 frint "
     "i8mm bf16 rng bti ecv"},
    {"ampere1a", "ampere1", "0xc0:0xac4", "sm3 sm4"},
    {"neoverse_v3ae", "neoverse_v2 armv9.2a", "0x41:0xd83",
     "afp bti dgh dit ecv paca pacg sm3 sm4 sveaes svebitperm svepmull svesha3 svesm4 wfxt"},
};

std::set<std::string> lineage_of(const std::string& name) {
  std::set<std::string> names{name};
  for (auto row = std::rbegin(kMicroarchitectures); row != std::rend(kMicroarchitectures); ++row) {
    if (!names.contains(std::string(row->name))) continue;
    for (const auto& parent : split(row->parents)) names.insert(parent);
  }
  return names;
}

// The most specific entry of `family` for which the CPU has every flag. A maker's name counts only if it
// covers the best generic level: a virtual machine that hides one flag is x86_64_v3, not nehalem.
std::string best_by_flags(const std::string& family, const std::string& maker, const Strings& flags) {
  Strings fitting;
  std::string generic = family;
  std::string best;
  for (const auto& row : kMicroarchitectures) {
    const auto all_in = [](const Strings& parts, const Strings& whole) {
      return std::all_of(parts.begin(), parts.end(), [&](const auto& part) { return has(whole, part); });
    };
    if (row.parents.empty() && row.name != family) continue;
    if (!all_in(split(row.parents), fitting) || !all_in(split(row.features), flags)) continue;
    if (!row.maker.empty() && !row.maker.starts_with(maker)) continue;
    const std::string& name = fitting.emplace_back(row.name);
    if (row.maker.empty() && family == "x86_64") generic = name;
    if (!row.maker.empty() && lineage_of(name).size() > lineage_of(best).size()) best = name;
  }
  return descends_from(best, generic) ? best : generic;
}

std::string arm_microarchitecture(const std::string& implementer, const std::string& part,
                                  const Strings& flags) {
  for (const auto& row : kMicroarchitectures) {
    if (row.maker == fmt::format("{}:{}", implementer, part)) return std::string(row.name);
  }
  return best_by_flags("aarch64", "0x41", flags);
}

std::string power_microarchitecture(std::int64_t generation, const std::string& architecture) {
  if (generation < 7) return "ppc64";
  return fmt::format("power{}{}", std::min<std::int64_t>(generation, 10),
                     architecture == "ppc64le" ? "le" : "");
}

}  // namespace

void read_cpuinfo(const std::string& cpuinfo, CpuFacts& cpu) {
  const auto field = [&](const char* key) { return field_of(cpuinfo, key, ':'); };
  std::string model = field("model name");
  if (const std::string vendor = field("vendor_id"); !vendor.empty()) {
    cpu.architecture = "x86_64";
    const std::string maker = vendor == "GenuineIntel" ? "intel" : vendor == "AuthenticAMD" ? "amd" : vendor;
    cpu.microarchitecture = best_by_flags("x86_64", maker, split(field("flags")));
  } else if (const std::string implementer = field("CPU implementer"); !implementer.empty()) {
    cpu.architecture = "aarch64";
    cpu.microarchitecture = arm_microarchitecture(implementer, field("CPU part"), split(field("Features")));
    if (model.empty()) model = fmt::format("Arm implementer {}, part {}", implementer, field("CPU part"));
  } else if (const Strings power = Pattern(R"(POWER(\d{1,3})\w*)").groups(upper(field("cpu")));
             !power.empty()) {
    if (cpu.architecture != "ppc64le") cpu.architecture = "ppc64";
    cpu.microarchitecture = power_microarchitecture(*parse_integer(power[1]), cpu.architecture);
    model = power[0];
  }
  if (!model.empty()) cpu.model = model;
}

Strings microarchitecture_names() {
  Strings names;
  for (const auto& row : kMicroarchitectures) names.emplace_back(row.name);
  return names;
}

Strings flags_of_cpu(const std::string& name) {
  const std::set<std::string> lineage = lineage_of(name);
  Strings flags;
  for (const auto& row : kMicroarchitectures) {
    if (!lineage.contains(std::string(row.name))) continue;
    for (const auto& flag : split(row.parents.empty() ? row.name : row.features)) add_once(flags, flag);
  }
  return flags;
}

bool descends_from(const std::string& name, const std::string& ancestor) {
  return lineage_of(name).contains(ancestor);
}

}  // namespace kiln::probes
