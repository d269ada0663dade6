#include "diagnose/vocabulary.hpp"

#include <cassert>

#include "base/pattern.hpp"

namespace kiln::diagnose {
namespace {

// A message must hold a subject word and a failure word, in any order, and none of the exceptions.
struct Topic {
  Cause cause;
  const char* subjects;
  const char* failures;
  const char* exceptions = nullptr;
};

// What '@' stands for among the failure words.
constexpr const char* kFailure =
    R"(fail|error|cannot|can.t|could ?n[o']t|unable|exceed|insufficient|denied|not (\w+ )?(appl|found)"
    R"(|permitted))";
constexpr const char* kShortage =
    R"(out.?of.?(\w+.)?(mem|heap)|(not?|n.t have) enough|insufficient|exhaust|exceed|too (large|big)"
    R"(|much|little)|\bno (more |free |available )*mem|\boom(\b|.?kill)|memory.?error|bad_alloc)"
    R"(|ENOMEM|reach\w* .*limit|limit (reached|hit)|(reached|hit|over) .*limit|(more)"
    R"(|less) .*than .*(available|free|limit|desired|required|needed)|(requir|request)"
    R"(|need)\w* .*\d.*\bonly .*(available|free)|(cannot|can.t|could ?n[o']t|unable to|fail\w*( to)"
    R"(| in)?) (\w+ )?(\w*alloc|reserve|grow|obtain|commit|get mem))"
    R"(|alloc\w*(\(.*\))?:? (\S+ ){0,5}(fail|unsuccess|refused|returned null)|alloc\w*.?(fail)"
    R"(|error)|(not|n.t) fit)";
constexpr const char* kOtherMemoryFault =
    R"(corrupt|leak|illegal|invalid|misalign|overflow|bounds|double free|after.free|sanitizer)"
    R"(|static TLS|node (configuration|specification)|job alloc|allocate (resources|nodes|a? ?(port)"
    R"(|tty|pseudo))|already alloc|dealloc|shared memory|registers|undefined|region|\btest|assert)"
    R"(|\bexpect|driver version|native thread|^\s*(left|right|got|want|actual)\b|FAILED *\])";

// The first that fits decides, so the narrow ones come first.
constexpr Topic kTopics[] = {
    {Cause::memlock,
     R"(\bm?lock(ed|ing)? (\w+ )?(mem|pages)|memlock|\bmlock|\bpin(ned|ning)? (\w+ )?(mem|pages))"
     R"(|page.locked|regist\w+ (\w+ ){0,3}(mem|mr\b|buffer)|mem\w* (regist|lock|pinn)|reg_?mr|\bMR\b)"
     R"(|ibv_(create|reg)|io_uring|mr_reg|umem|ulimit -l)",
     R"(@|limit|too (low|small)|rais|increas)"},
    {Cause::process_limit,
     R"(thread|\bv?fork|process(es)?\b|\bspawn|\bclone\b|open files|descriptors|file handles|nproc)"
     R"(|nofile|\bpids?\b|ulimit -[un])",
     R"(too many|temporarily unavail|EAGAIN|\bE[MN]FILE|(nproc|nofile|pids?|process|thread|files?)"
     R"(|descriptor)s?\W+(\w+ )?(limit|max\b|exhaust)|(max\w*|limit (on|of)) (number of )"
     R"(|user )?(proc|thread|open)|out of (file|proc|thread|pid)|(cannot|can.t|could ?n[o']t|unable to)"
     R"(|failed to|error) (creat\w+|start\w*|spawn\w*|launch) (\w+ ){0,3}thread)"
     R"(|resources for .*thread|(cannot|could ?n[o']t|unable to|failed to) v?fork)",
     R"(allocate memory|too many (arg|err)|time.?(out|limit))"},
    {Cause::gpu_fault, R"(\becc\b|nvlink (error|fault|link)|\bxid\b|row remap|\bgsp\b)",
     R"(uncorrect|fatal|fault|error|fail)", R"(\bcorrected|nvlink (error|fatal) +:|Xid.*: (13|31|43)\b)"},
    {Cause::filesystem,
     R"(\b(lustre|gpfs|nfs\d?|beegfs|cephfs|mdt\d*|ost\d+|fuse|flock|squashfs)\b|i/o error|file lock)",
     R"(i/o error|evict|stale|not respond|timed? ?out|unreachable|disconnect|lock.*fail|fail.*lock|lost|unavailable|corrupt)",
     R"(https?:|quota|space)"},
    {Cause::network,
     R"(\b(ofi|libfabric|ucx|uc[pt]_\w+|psm\d?|hfi\w*|openib|openfabrics|infiniband|roce|btl|mtl|rdma\w*|ibv_\w+|mlx\d\w*|fi_\w+|hydu_sock\w*|fabric|tcpstore|rendezvous|cxi\w*|efa)\b)",
     R"(connect|unreachable|timed? ?out|endpoint|transport|retry|no (\w+ )?(device|port|provider|interface|route)|not available|initiali|\bopen\b|completion|addr|\bdown\b)",
     R"(\.(h|so|pc)\b.*(no such|not found)|configure|undefined|https?:)"},
    {Cause::disk_full,
     R"(\bspace\b|quota|inodes?\b|\bdisk|storage|file ?system|volume|partition|/dev/shm|nospace)",
     R"(\bfull\b|exceed|exhaust|enough|insufficient|\bout of|\bno (\w+ )?(space|inodes)|nospace)"
     R"(|too (low|little|small)|over quota|\blow\b|reached|only .*(available|free|left)|pressure)",
     R"(heap|address space|memory|metaspace|swap|\bapi\b|space on [a-z_]+:|\b(cpu|gpu)|time limit)"},
    {Cause::cuda_arch,
     R"(\bsm_?\d\d|compute_\d\d|(compute|cuda).capabilit|\bgfx\d|(gpu|cuda|device|offload)"
     R"(|amdgpu).{0,12}(arch|target)|kernel image|code object|\bcubin|fatbin|ampere|hopper|volta)"
     R"(|turing|\bcc ?\d\.?\d)",
     R"(support|compatib|mismatch|invalid|unknown|unrecog|requir|not (\w+ )?(built|compiled|defined)"
     R"(|available|found|match)|\bno |(built|compiled) for|too old|at least|unable to find)"},
    {Cause::oom_host, R"((host|pinned|cpu).?(mem|alloc)|(malloc|alloc\w*).?host)", kShortage,
     kOtherMemoryFault},
    {Cause::oom_gpu,
     R"((\b(cuda|hip|cumem|gpu|vram|hbm|device|cublas|cudnn|cufft|rocm|opencl|sycl|vulkan|metal|mps)"
     R"(|xpu|tpu)).*(mem|alloc|oom)|(mem|alloc|oom).*\b(cuda|gpu|device|vram|hbm)|\bvram\b|\bhbm\b)",
     kShortage, kOtherMemoryFault},
    {Cause::oom_host,
     R"(memory|\bmem\b|\bheap\b|\bram\b|[mc]alloc|realloc|bad_alloc|alloc.*(\d ?(bytes|[KMGT]i?B?)\b)"
     R"(|array|buffer|matri|tensor|vector|workspace)|\boom|address space|metaspace)",
     kShortage, kOtherMemoryFault},
    {Cause::cuda_driver,
     R"((cuda|nvidia|gpu|rocm|amdgpu|hip\b|nvrm).*driver|driver.*(cuda|nvidia|gpu)|nvml|nvidia-smi)"
     R"(|/dev/(nvidia|kfd)|libcuda\b|cuinit|\bxid\b|(cuda|hip|gpu|nvidia)\S* (\w+ )?devices?)"
     R"(|\bno (\S+ ){0,2}(gpus?|cuda)\b|(cuda|gpus?) (is |are )?(not |un)avail|initiali[sz]\w+ (cuda)"
     R"(|gpu)|getdevicecount|fabric.?manager|(find|detect) (a|any) gpu)",
     R"(insufficient|mismatch|too old|older|newer|not (\w+ )?(found|loaded|available|running)"
     R"(|detected|installed|support)|\bno \w|unavail|incompatib|(cannot|could ?n[o']t|unable to)"
     R"(|failed to) (\w+ )?(init|load|open|find|detect|comm|get|query)|init\w* (error|fail)|requir)"
     R"(|lost|fail)",
     R"(assert|compiler|toolkit|illegal|launch)"},
    {Cause::illegal_instruction,
     R"(sigill|(illegal|invalid|undefined) (instruction|opcode)|ILL_ILL|0xc000001d|(cpu|processor)"
     R"(|machine|host|hardware).*\b(avx|sse\d|fma|neon|sve|x86-64-v|instruction)|\b(avx|sse\d|fma)"
     R"(|x86-64-v).*(cpu|processor|machine|hardware))",
     R"(sigill|illegal|invalid op|ILL_ILL|0xc000001d|not? (\w+ )?(support|avail|have|present))"
     R"(|n.t (support|avail|have)|unsupported|lack|missing|requir)",
     R"(cuda|assembler)"},
    {Cause::compiler_crash,
     R"(compiler|\b(cc1\w*|f951|lto1|clang|gcc|gfortran|flang|rustc|nvcc|ptxas|cicc|if(ort|x))"
     R"(|icp?[cx]|nvfortran|swiftc?|ghc|javac|llvm|llc|ftn|fort\d)\b|[gc]\+\+|\bICE\b)",
     R"(crash|internal (\w+ )?(error|fail)|\bICE\b|segmentation|segfault|sig(segv|abrt|bus))"
     R"(|signal (11|6)\b|bug report|(report|file) (a|this) (bug|issue)|panic|stack dump)"
     R"(|impossible.? happened|unreachable exec)"},
    {Cause::checksum, R"(hash|digest|check.?sum|\bsha-?\d|\bmd5|\bcrc|integrity|\bb2sum|blake)",
     R"(mismatch|match|differ|incorrect|wrong|invalid|\bbad\b|expected|wanted|verif|validat|corrupt)"
     R"(|changed|check\w* fail|failed)",
     R"(hash(map|table|lib)|unhashable)"},
    {Cause::patch, R"(\bhunks?\b|\bpatch(es|ing|set)?\b|\.(patch|diff|rej)\b|do_patch|quilt)",
     R"(@|reject|conflict|reversed|already applied|malformed|fuzz)",
     R"(command not found|mock|download|fetch|http)"},
    {Cause::timeout,
     R"(wall.?(time|clock)|deadline|time.?limit|(run|execution|cpu|elapsed|job|maximum|max).?(time)"
     R"(|duration)\b|time budget|sigxcpu|sigalrm|watchdog)",
     R"(exceed|expir|reached|elapsed|\bhit\b|\bover\b|longer|kill|terminat|cancel|abort)",
     R"(https?://|dial |runtime ?error)"},
    {Cause::permission,
     R"(denied|permi(tted|ssion)|read.?only|privilege|\bE(ACCES|PERM|ROFS)\b|writ(e?able|e access)"
     R"(|e.protected)|sudo|superuser|\broot\b|not allowed to)",
     R"(denied|not (\w+ )?(permitted|allowed|writ)|unwrit|protected|read.?only|insufficient)"
     R"(|\bE(ACCES|PERM|ROFS)\b|lack|(no|have|missing|wrong|bad) (\w+ ){0,2}(permission|privilege)"
     R"(|access)|permission.?(error|exception)|(must|need|requir|only|run).* (root|superuser)"
     R"(|privilege|sudo)|sudoers)",
     R"(https?://|publickey|\bpull\b|assignment|attribute)"},
    {Cause::download,
     R"(download|fetch|\bclon(e|ing)\b|\bpull(ing)?\b|https?://|ftp://|\bhttp\b|\b(ssl|tls|dns|x509)"
     R"(|proxy|url|mirrors?|registry|remote|network)\b|certificate|\b(curl|wget):|error [45]\d\d\b)"
     R"(|rate.?limit|resolv\w+ (host|address|name|proxy)|host ?name|name or service|retriev)"
     R"(|(connect\w*|route) to (\S+\.\w+|host|server))",
     R"(@|refused|reset|unreachable|timed? ?out|expired|\b(40[134]|429|50[0234])\b|not known|unknown)"
     R"(|hung up|rate.?limit|self.signed)",
     R"(static TLS|localhost|127\.0\.0\.1|nccl|gloo|\bmpi|hydu|in registry|\b(see|visit|report|at)"
     R"(|info\w*):? +<?https?:|assert)"},
    {Cause::timeout,
     R"(tim(ed|ing).?out|time.?out|took (too long|longer)|did not (finish|complete)"
     R"(|respond) (with)?in|no (output|activity|progress) (for|in))",
     R"(tim(ed|ing).?out|@|exceed|expir|reached|after|kill|took|did not|no (output|activity)"
     R"(|progress))",
     R"(-timeout|timeout[=.])"},
    {Cause::killed,
     R"(sigkill|\bsig(nal)?\W{0,3}(9|kill)\b|\b(code|status|exit\w*|rc|returned|error)\W{1,4}(137)"
     R"(|-9)\b|\bkilled\b|kill -9)",
     "", R"(sigterm|signal\W+(1\d|[1-8])\b|sending)"},
    {Cause::missing_dependency, R"(\bld\b|linker|\.(h|hpp|mod)\b|header|include|dependency|sh: )",
     R"((cannot|can.t|unable to) (find|locate) (-l|lib)|(library|dependency|header) .*not found)"
     R"(|(file|:) not found|\.(h|hpp|mod)\W+no such)"},
    {Cause::link_error,
     R"(symbols?\b|reference to|relocation|\bld(\.\w+)?:|\b(lld|linker|linking|link step|nvlink)\b)"
     R"(|\bLNK\d)",
     R"(undefined|unresolved|duplicate|multipl|already defined|truncat|out of range|overflow)"
     R"(|not (found|defined)|incompatib|fail|(ld|link\w*)\W+(fatal|error)|error.*\b(link|LNK))"
     R"(|can ?not be used)",
     R"(cannot find symbol|symbolic|\.\w+:\d+:\d+)"},
    {Cause::version_mismatch, R"(\bversions?\b|\babi\b|\brelease\b)",
     R"(mismatch|incompatib|not compatible|(does not|doesn.t) match|too (old|new)|unsupported|wrong|different|older than|newer than|conflict)"},
    {Cause::missing_dependency,
     R"(packages?\b|modules?\b|librar|\blib\w+|headers?\b|program|executable|command\b|\btool)"
     R"(|dependenc|requirement|compiler|interpreter|\b(gem|crate|plugin|provider|sdk|jdk|binary)"
     R"(|version|python\d?|perl|java|cmake|boost|mpi|blas|lapack|hdf5|cuda)\b|\.(h|hpp|so|pc|sty)"
     R"(|mod)\b|(?-i:PATH|_HOME|_ROOT)|\binstall(ed)?\b)",
     R"(not (be )?(found|installed|available|located|loaded|satisfied|met|resolved|exist))"
     R"(|n.t (installed|exist)|missing|\brequire[sd]\b|\bneed(s|ed)\b|no such file|unsatisf|unmet)"
     R"(|are unknown|unresolv|unknown (module|package)|(cannot|can.t|could ?n[o']t|unable to|failed to)"
     R"(|did ?n.t) (find|locate|load|import|resolve|satisfy)|\bno (such|\w+ (found|named)|(suitable)"
     R"(|usable|matching|working|valid))|too old|please install)",
     R"(argument|symbol|\.\w+:\d+:\d+|['/]missing\b|sanity check)"},
    {Cause::missing_dependency,
     R"(nothing provides|(is|are) (not installed|required to (build|compile|install)))"
     R"(|\d\S* or (later|newer|higher|greater|above)|please install|no match for argument)"
     R"(|no installation candidate|is not recognized as|unsatisfiable|version solving|is needed by)",
     ""},
    {Cause::test_failure,
     R"(\btests?\b|\bspecs?\b|\d+ examples|(?-i:^\W*FAIL\b)|test_?(suite|case)|assert|expectation)"
     R"(|regression|scenario|tolerance|\bexpected\b.*\b(got|but|actual|received|found)\b)",
     R"(fail|did not pass|assert|mismatch|differ|exceed|\bexpected\b)",
     R"(static.assert|compil|\.\w+:\d+:\d+: |\btests?[/.])"},
    {Cause::compile_error,
     R"(\.(c|cc|cpp|cxx|h|hpp|cuh?|f|f\d\d|rs|go|java|kt|scala|swift|tsx?|cs|hs|ml|zig|d|nim|pyx|s)"
     R"(|proto|y|l|exs?|erl|adb|v|sv)\W{1,3}(line )?\d+|syntax|parse error|compil(e|ation|ing)\b)"
     R"(|undeclared|type mismatch)",
     R"(error|fail|severe|^e: |unresolved|undefined|expected|undeclared)",
     R"(runtime|cuda error|^\s*at |MPI[DR]|panicked|failed to compile `|intermediate artifacts)"},
};

struct CompiledTopic {
  Cause cause;
  Pattern subjects;
  Pattern failures;
  std::optional<Pattern> exceptions;
};

Pattern any_of_words(const char* words) {
  Pattern pattern("(?i)" + replace_all(words, "@", kFailure));
  assert(pattern.error().empty());
  return pattern;
}

std::vector<CompiledTopic> compile_topics() {
  std::vector<CompiledTopic> topics;
  for (const Topic& topic : kTopics) {
    topics.push_back({topic.cause, any_of_words(topic.subjects), any_of_words(topic.failures)});
    if (topic.exceptions != nullptr) topics.back().exceptions = any_of_words(topic.exceptions);
  }
  return topics;
}

}  // namespace

Cause cause_by_vocabulary(std::string_view message) {
  static const std::vector<CompiledTopic> topics = compile_topics();
  // The names of folders say nothing about what went wrong.
  static const Pattern folders(R"((^|[\s'"`(=])(/(?:dev/\w+))?(?:[\w.+-]*/)*)");
  const std::string words = folders.replace(std::string(message), R"(\1\2)");
  for (const CompiledTopic& topic : topics) {
    if (topic.subjects.found_in(words) && topic.failures.found_in(words) &&
        !(topic.exceptions && topic.exceptions->found_in(words)))
      return topic.cause;
  }
  return {};
}

}  // namespace kiln::diagnose
