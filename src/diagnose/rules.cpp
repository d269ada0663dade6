#include "diagnose/rules.hpp"

#include "base/text.hpp"

namespace kiln::diagnose {

const char* const kLinePrefix =
    R"(^(?:(?:\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.,:+Z]+\]?:?|\[?\d\d:\d\d:\d\d[.,\d]*\]?|\[ *\d+\.\d+\])"
    R"(|#\d+ \d+\.\d+| {0,4}\d+:| *>> +\d+ *|== [\d-]+ [\d:,]+|\[\d+\]|\(\w+ pid=\d+[^)]*\))"
    R"(|(?:[a-z][a-z-]*(?:-\d|\d\d)|node\d|\d+\.\d+\.\d+\.\d)[a-z\d-]*:) |\[(?:rank|default)? ?\d+\]: ?|\[\d+,\d+\]<std(?:out|err)>: ?)+)";

const char* const kQuotedLine =
    R"(^\s*\d* +\| |^\s*\d+ \||^\s*\|( |$)|^\+{1,3} |^\$ |^> {3}|^\s*File "|(^\s*|\d: )note: |^\s*(#)"
    R"(|//) *(define|if|include))"
    R"(|^\s+(?-i:raise|except|assert|def|class|with|if|elif|return|print|throw|catch|echo)"
    R"(|self\.assert\w*)[ (])"
    R"(|^\s+(#|//|""")|^\s+[^:]*(\);|\{)$|^\s*(\w+\.)*\w+\(["'].*\)$|^\s+[\w.]+ = |^\s*@\w|^echo )"
    R"(|^(: && |libtool: \w+: +|\[\d+/\d+\] )?(\S*/)?(ccache|[\w-]*(cc|\+\+|clang|fort|fortran|f90|icx)"
    R"(|icpx|icpc)(-\d+)?) +[^:]*-[cDIoOW])"
    R"(|^\s*checking [^:]*$|^-- +(Looking|Performing|Check|Could NOT|Package|No package|Installing)"
    R"(|Up-to-date))"
    R"(|NCCL INFO|conftest\.(c|f|o)|cmTC_|(?-i:\b(SKIPPED|XFAIL|XPASS)\b)|\.\.\. (skipped|expected failure|ignored))"
    R"(|^\s*(✓|✔|√) |^\s*ok \d+ )"
    R"(|^(HEAD is now at |\* )?(?-i:[0-9a-f]{7,12} (\(.*\) )?[A-Z][a-z]+ )|^\s*(Applying|Subject|tip|hint): )"
    R"(|^\s*[*-] (fix|add|avoid|handle|report|prevent|improve|reduce)(e?[sd])? )"
    R"(|^\[ RUN +\]|^=== RUN|^\s*Start +\d+: |^_+ .* _+$|^\S+::\S+\[.*\] *$)"
    R"(|^(\[[ \d/%]+\] )(Building|Compiling|Generating) [^:]*$|Test timeout computed)";

const char* const kSurvivedLine =
    R"(warning( #?[\w-]+)?\s*[:\]]|(?-i:\bWARNING\b|\[WARN|\[W\d* |^I\d{4} |\bW\d{4} |^W |^(INFO|DEBUG)\b|\[(INFO)"
    R"(|DEBUG)\]|npm WARN))"
    R"(|\bretrying|will retry|trying (again|smaller|next|another|with)|fall(ing|s)? ?back|\brecovered)"
    R"(|\(ignored\))"
    R"(|\bignoring\b|non-?fatal|\bcontinuing|\(expected\)|as expected|\bexpected (error|failure|exception))"
    R"(|caught (an? )?(expected|std::bad_alloc|MemoryError|OOM)|\bsimulat(ed|ing) (an? )?(oom|out|alloc)"
    R"(|fail|cuda))"
    R"(|\binject(ed|ing)|\boptional\b[ :)]|(reducing|halving) (the )?batch|skipping|\bskipped:|\bhandled\b)"
    R"(|\b(may|might|can|could|would) (run|cause|lead|result|be killed)|to (avoid|prevent) (an? )"
    R"(|running )?(oom|out|cuda))"
    R"(|if (you|the build|it) (see|get|run|fail)|\b(no|0) (oom|out.of.memory))";

namespace {

// "file.c:1:2: error", "file.cu(3): error #20" and the like.
constexpr std::string_view kLocatedError =
    R"(\S(:\d+(:\d+)?|\(\d+(, ?\d+)?\)): *(fatal |catastrophic )?error( #?[\w-]+)?:)";

std::vector<Rule> rules_of_successes_and_tests() {
  using enum Sign;
  return {
      {Cause::none, noted,
       " nranks |host      : |rank      : |required from here|jobenvironment(|root cause (first"},
      // Success comes first, because the name of a passing test may say anything.
      {Cause::none, finished,
       "100% tests passed|[100%] built target|build files have been written|configure: exit 0"},
      {Cause::none, finished,
       "successfully installed|build succeeded|build success|installation ended successfully|"
       "completed successfully|finished successfully|all tests passed|successfully tagged|"
       "config.status: creating|successfully completed.",
       "", R"(\bnot\b|\bfailed|\becho\b|for 0 out of)"},
      {Cause::none, step_passed, "passed in |passed, |passed =", R"(\d+ passed.* in [\d.]+ ?s)",
       R"([1-9]\d* (failed|error))"},
      {Cause::none, step_passed,
       "[  passed  ]|test result: ok|status: success|configuring done|successfully built"},
      {Cause::none, step_passed, "finished |exit code|exit status|saved [|build complete|build finished",
       R"(^\s*Finished .*target|exit (code|status):? 0\b|saved \[\d+|^\W*build (completed?|finished)\W*$)"},
      {Cause::none, test_passed, " (ignored)|test session starts|test project /",
       R"(Error \d+ \(ignored|^=+ test|^Test project)"},
      {Cause::none, test_passed, "[       ok ]|--- pass:| ... ok"},
      {Cause::none, test_passed, "passed|pass: ", R"((?-i:(^| )PASSED\b|\. +Passed |^PASS: ))", "FAILED"},

      // Lines that quote a program's own words, whatever those are.
      {Cause::missing_dependency, certain, "torch not compiled with"},
      {Cause::cuda_driver, certain, "assertionerror", "NVIDIA driver"},
      {Cause::test_failure, symptom, "***failed|***not run", "", "", 3},
      {Cause::test_failure, symptom, " (failed)|... fail|] - assert |+  where ",
       R"(\d - .* \(Failed\)|(?-i:\.\.\. FAIL(ED)?$)|^FAILED |^E )"},
      {Cause::test_failure, symptom, "assertionerror|did not raise|e   assert|e       assert|regex pattern",
       "", "^AssertionError", 3},
      {Cause::test_failure, symptom, "failed|error |fail: |error: test",
       R"((?-i:^(FAILED|ERROR) \S+::[^-]*$|^\S+::.* (FAILED|ERROR)\b|^(FAIL|ERROR): test\w* \()"
       R"(|^\[  FAILED  \]))"},
      {Cause::none, error_like,
       "expected|which is|actual:", R"(^\s*(Expected( \w+)?|Which is|Actual|Actual msg):)"},
      {Cause::none, error_like,
       "left: |right: |received: | got: ", R"(^#?\s*(left|right|Received|got): ["'`])"},
      {Cause::test_failure, symptom,
       "assertionfailederror|comparisonfailure|to be thrown, but|looks like you failed|result: fail"},
      {Cause::test_failure, symptom, "failed test", R"(^#\s+Failed test)", "", 2},
      {Cause::none, error_like, "want |want:|wanted|expected",
       R"(\b(want(ed)?|expected)\b[\w ]{0,24}:? ["'`][^"'`]*(memory|alloc|space left))", kLocatedError},
  };
}

std::vector<Rule> rules_of_resources_and_compilers() {
  using enum Sign;
  return {
      {Cause::oom_host, ruling, "oom-kill|oom_kill",
       R"(Detected [1-9]\d* oom.kill|invoked oom-killer|oom-kill:constraint|result 'oom-kill')"
       R"(|^oom_kill [1-9])"},
      {Cause::oom_host, ruling, "out of memory|killed process",
       R"(out of memory: (Kill(ed)? process|\S+ reached )|Killed process \d+.*total-vm)"
       R"(|task \d+: Out Of Memory)"},
      {Cause::oom_host, ruling, "oomkilled|out_of_me|oom killer|oom killed|oom-killed",
       R"((?-i:\bOOMKilled|\bOUT_OF_ME(MORY|\+)(\s|,|$))|(was|been) (oom.killed|killed by the oom))",
       R"(OOMKilled\W+false|_OUT_OF|::|\berror:|\b(may|might) )"},
      {Cause::oom_host, ruling,
       "term_memlimit|term_swap|exceeded job memory limit|exceeded step memory limit|"
       "exceeded memory limit|exceeded virtual memory limit|job killed: mem|job killed: vmem|"
       "job killed: pmem|job killed: pvmem|low on resource: memory|node running low on memory|"
       "cgroup memory limit exceeded|beyond physical memory"},
      {Cause::oom_host, ruling, ", failcnt ", R"(memory: usage \d+kB, limit)"},
      {Cause::oom_host, ruling, "h_vmem|h_rss|s_vmem", "exceed|enforced", "h_rt, h_cpu"},
      {Cause::oom_host, hint, "memory budget", R"(Worker .*exceeded \d+%)"},
      {Cause::timeout, ruling,
       "due to time limit|term_runlimit|term_cpulimit|job killed: walltime|job killed: cput|"
       "exceeded hard wallclock|deadlineexceeded|exceeded the maximum execution time|"
       "execution took longer than"},
      {Cause::process_limit, ruling, "term_processlimit|term_threadlimit|fork rejected by pids"},
      {Cause::checksum, ruling, "computed checksum"},

      {Cause::disk_full, certain,
       "pytorchstreamwriter failed writing|"
       "no space left|left on device|quota exceeded|not enough free space|enough disk space|disk full|"
       "disk is full|insufficient disk space|low on resource: ephemeral|insufficient shared memory|"
       "enospc:|file size limit exceeded",
       "", "file watchers|inotify"},
      {Cause::disk_full, likely, "wrote only|enospc|edquot",
       R"(Wrote only \d+ of \d+ bytes|(?-i:\b(ENOSPC|EDQUOT)\b))", "file watchers|inotify"},
      {Cause::disk_full, likely, "requested and |short write|unexpected pos",
       R"(\d+ requested and \d+ written|short write|inline_container.*unexpected pos)"},
      {Cause::disk_full, certain,
       "space on|space in|free space|disk space|storage space|more space|out of space",
       R"((n.t have enough|not enough|insufficient|out of|no more) (free |disk |storage )*space)"
       R"(|needs \S+ (more space )?on the \S+ filesystem|more space needed)",
       R"(\d: (fatal )?error|buffer|region|heap|out of space on [a-z_]+:|\bif\b)"},
      {Cause::memlock, certain,
       "ibv_reg_mr|ibv_create_cq|ibv_create_qp|mlock(|mlock |mlock:|mlockall|memlock|locked memory|"
       "register memory|ulimit -l|registered memory|memory registration|lock memory|lock jvm memory|"
       "memory locking|locking memory",
       R"(fail|cannot|could ?n.t|unable|\berror\b|too (low|small)|exceed|insufficient|not locked)",
       R"(\d: error: |undefined|Invalid argument|Bad address)"},
      {Cause::memlock, certain, "ibv_reg_mr|ibv_exp_reg_mr|fi_mr_reg|ibv_create_cq|io_uring|mlock|memlock",
       "allocate memory|ENOMEM|not permitted|RLIMIT_MEMLOCK.*(fail|low)|fail.*MEMLOCK"},
      {Cause::memlock, hint, "rlimit_memlock is|memlock limit|failed to register region"},
      {Cause::process_limit, certain,
       "too many open files|can't start new thread|unable to create new native thread|"
       "unable to create native thread|thread creation failed|failed to create new os thread|"
       "pthread_create failed|cannot fork|can't fork|no more processes|fork: retry|emfile:|"
       "failed to spawn thread|cannot create thread|cannot create worker gc thread|"
       "received 0 items of ancdata",
       "", "allocate memory"},
      {Cause::process_limit, certain,
       "pthread_creat|blas_thread_init|rlimit_nproc|cannot allocate sufficient resources|rlimit_nofile",
       R"(pthread_create?\W+(\w+ )?(error|fail)|(fail\w*|error).*pthread_creat|blas_thread_init: |sufficient resources)",
       "undefined|checking|:\\d+: error|not found"},
      {Cause::process_limit, likely, "eagain|emfile|enfile",
       R"(\b(spawn|fork|pthread_create|clone)\b.*\bEAGAIN\b|error.*\bE[MN]FILE\b)"},
      {Cause::process_limit, certain, "resource temporarily unavailable",
       R"(fork|spawn|thread|exec|make(\[\d+\])?:|ninja:|what\(\)|BlockingIOError|clone|error #\d)"
       R"(|RuntimeError)",
       "socket|recv|flock"},

      {Cause::version_mismatch, certain,
       "different version of gnu fortran|not a gnu fortran module|wrong module version|module file was not "
       "generated by any release|corrupt or old module|unsupported gnu version|unsupported clang version|"
       "mismatches the version that was used|compiled with different cuda|binary incompatibility|compiled "
       "against api version|compiled against abi version|compiled using numpy 1|"
       "headers and library mismatch|library version mismatched|unsupportedclassversionerror|unsupported "
       "class file major|generated by a newer version of protoc|generated by an older version of protoc|"
       "incompatible version of rustc|generated with lto version|version mismatch error|version mismatch.  "
       "this is|api version mismatch|loadable library and perl binaries|"
       "cudnn version incompatib|but source was compiled with|different node.js version|incompatible library "
       "version|multiarray failed to import|_array_api not found|"
       "was built for julia|abi mismatch|abi version mismatch|descriptors cannot|torchvision::nms does not "
       "exist|version of the cuda compiler and",
       "", R"(^\s*#\s*error)"},
      {Cause::version_mismatch, certain, "version `|version '|version ‘",
       "version .(GLIBC|CXXABI|GOMP|GFORTRAN|OPENSSL|GCC|[A-Z_]+_\\d).*not found"},
      {Cause::version_mismatch, certain, "undefined symbol|symbol not found",
       "ImportError|OSError|symbol lookup error|dlopen|unable to load shared|relocation error",
       R"(\bld(\.\w+)?:)"},
      {Cause::version_mismatch, certain,
       "unsuitable version|not compatible with the version requested|considered but not accepted|that is "
       "compatible with requested|exactly matches requested",
       "", R"(version ""|^-- )"},
      {Cause::version_mismatch, certain,
       "you are running version|requires rustc|requires a different python|meson version is|invalid version, "
       "need|less than minimum required|but version of|"
       "is already loaded, but|versionconflict|rustc version is|but you have|but the running python|but "
       "found version|does not satisfy the requirement|requires go >=|lock file version",
       "", "dependency resolver|which is incompatible"},
      {Cause::version_mismatch, likely,
       "cannot import name|module 'numpy' has no attribute|is too old|version too old|conflicting "
       "dependencies|resolutionimpossible|was removed in|has been removed in",
       "", "circular import|driver|capabilit|GPU|deprecat"},
      {Cause::version_mismatch, likely, "required|requires|needs |at least",
       R"((requir|need)\w*.*\d.*\b(but )?(found|have|got|detected|using|installed( is)?|running)\b:? (version |[a-z]+[ =]+)?v?\d+\.\d)",
       R"(\d ?[KMG]i?B|capabilit|driver|^-- |which is incompatible)"},
      {Cause::killed, certain,
       "killed signal terminated|error: killed|command: killed|] killed|died due to signal 9|] error 137"},
      {Cause::illegal_instruction, certain,
       "illegal instruction|sigill|exception: illegal|(illegal)|illegal hardware|invalid opcode", "",
       R"(\wsigill|sigill\w|CUDA error|internal compiler error|:\d+: error: )"},
      {Cause::oom_host, certain,
       "virtual memory exhausted|out of memory allocating|llvm error: out of memory|"
       "memory than available to|error: out of memory|compiler is out of heap|ran out of memory",
       R"(exhausted|allocating \d|LLVM|compiler|(fatal|catastrophic) error: out)",
       R"(\b(cuda|hip|gpu)[ :]|cupy|GPU_\d|device memory|\b(vram|hbm)\b)"},
      {Cause::compiler_crash, certain,
       "due to receipt of signal|optcg|ftn-2116|llvm error: |exception code: 0xc",
       R"(/(cce|compilers)\S*/\w+"? was terminated|ftn-2116|LLVM ERROR: |Exception Code)",
       "Killed|signal 011"},
      {Cause::compiler_crash, certain,
       "internal compiler error|please submit a bug report|please submit a full bug|"
       "frontend command failed|compiler unexpectedly panicked|signal terminated program|"
       "died due to signal|error in backend|died with status 0xc|internal error: assertion failed|"
       "terminated by signal 11|exception has occurred in the compiler",
       "", "Command terminated"},
      {Cause::compiler_crash, certain,
       "segmentation|signal 11|signal 6|sigsegv|internal error|aborted|bus error",
       R"(unable to execute command|ld terminated|\brustc\b|\b(ptxas|cicc|cudafe\+*|nvcc|ifort|ifx|icc)"
       R"(|icpc|icx|cc1plus)\b|\.o\] |catastrophic)"},
      {Cause::compiler_crash, certain, "] error 139|] error 134", R"(\.(o|lo|obj|ptx|cubin)\] )"},
      {Cause::cuda_arch, certain,
       "unsupported gpu architecture|no kernel image|nokernelimagefordevice|no_binary_for_gpu|"
       "nobinaryforgpu|invalid device function|unknown cuda arch|unsupported cuda gpu architecture|"
       "option 'gpu-architecture'|option 'gpu-name'|invalid value for --gpu-arch|requires .target sm_|"
       "invalid target id|unsupported hip gpu architecture|not supported on .target|"
       "cublas_status_arch_mismatch|cudnn_status_arch_mismatch|sm version specified by .target|"
       "only supports ampere"},
      {Cause::cuda_arch, likely, "compute capabilit|cuda capabilit|compute architecture",
       R"(only supp|requires?\b|not supported|unsupported|at least|too (old|low)|or (higher|newer|above))",
       R"(^-- |disabl|^GPU \d+: )"},
      {Cause::cuda_arch, likely, "for gpu arch", "error.*gfx"},
      {Cause::cuda_arch, likely, "is not compatible with the current pytorch|minimum cuda capability"},
      {Cause::missing_dependency, certain,
       "no such file|file not found|cannot open|can't open|error in opening",
       R"(error.*(\.(h|hh|hpp|hxx|cuh|inc|mod)\W*|: [\w/]+: |' )(No such file|file not found)|(cannot)"
       R"(|can't) open (source|module|included?) file|opening the compiled module)",
       R"(^\S*(cc|\+\+|clang|cc1\w*): |opening dependency|Errno)", 2},
      {Cause::oom_host, certain, ": cannot allocate memory", kLocatedError},
      {Cause::permission, certain, "permission denied", kLocatedError},
      {Cause::none, error_like, "{standard input}"},  // a killed compiler leaves the assembler half a file
      {Cause::test_failure, symptom, "error", R"(: (fatal )?error: (in "|(CHECK|REQUIRE)\w*\( ))", "", 2},
      {Cause::compile_error, certain, "error", kLocatedError,
       R"(\.(py|sh|ac|am)\b:\d|meson\.build|\(\.text|undefined (ref|sym))", 2},

      {Cause::oom_gpu, certain,
       "cuda out of memory|hip out of memory|xpu out of memory|cuda_error_out_of_memory|"
       "cudaerrormemoryallocation|hiperroroutofmemory|hiperrormemoryallocation|cublas_status_alloc_failed|"
       "cudnn_status_alloc_failed|cufft_alloc_failed|cusparse_status_alloc_failed|failed to cuda calloc|"
       "cuda.outofmemoryerror|torch.outofmemoryerror|cuda.memory.outofmemoryerror|out_of_device_memory|"
       "out of device memory|out of gpu memory|cl_mem_object_allocation_failure|"
       "outofdevicememory|resource_exhausted: out of memory|no available memory for the cache",
       "", R"(\.py:\d+: \S+$|HostAlloc|MallocHost|pinned)"},
      {Cause::oom_gpu, likely, "gpu memory|device memory|memory on device|memory on gpu| vram",
       R"((not enough|insufficient) (free )?(GPU|device|VRAM|memory on)|free (GPU )"
       R"(|device )?memory.* less than)"},
      {Cause::oom_gpu, certain, "bad_alloc|out_of_memory'", "instance of '(thrust|rmm)::"},
      {Cause::oom_host, certain, "oom when allocating", "device:CPU"},
      {Cause::oom_gpu, certain, "oom when allocating"},
      {Cause::oom_gpu, certain,
       "out of memory|failed to allocate|bad_alloc|ran out of|memory allocation|unable to allocate",
       R"((\b(cuda|hip\b|hipMalloc|gpu|cuMem|rmm|vram|device memory|nccl|cupy)).*(out of memory)"
       R"(|to allocate|bad_alloc|allocation .*fail)|(memory|allocate|bad_alloc).*\b(gpu|cuda|device|vram))",
       R"(HostAlloc|MallocHost|CPUAllocator|host memory|pinned|\.cu\.o)"},
      {Cause::cuda_driver, certain,
       "driver version is insufficient|no nvidia driver|driver on your system is too old|"
       "no cuda-capable device|no cuda gpus are available|no hip gpus are available|"
       "library version mismatch|communicate with the nvidia driver|cuda_error_no_device|"
       "cudaerrornodevice|cudaerrorinsufficientdriver|unsupported display driver|"
       "forward compatibility was attempted|system not yet initialized|cuda_error_system_|cudaerrorsystem|"
       "is/are busy or unavailable|devices are busy or unavailable|"
       "driver is a stub|cuda_error_stub_library|failed to initialize nvml|"
       "cuda driver initialization failed|cuda unknown error|no rocm-capable device|hiperrornodevice|"
       "compiled with an unsupported toolchain|unsupported_ptx_version|"
       "could not select device driver|unsatisfied condition: cuda|nvmlerror_|cuda_error_compat_not",
       "", "external/local_xla|stream_executor"},
      {Cause::cuda_driver, certain, "libcuda.so|libnvidia-ml.so|cuinit",
       "cannot open|not found|fail|cannot find", "stream_executor|ld: "},
      {Cause::cuda_driver, hint, "failed call to cuinit"},
      {Cause::oom_host, certain,
       "memory exhausted|can't allocate memory|not enough memory: you|could not reserve enough space|"
       "insufficient memory for the java|java.lang.outofmemoryerror|heap out of memory|"
       "runtime: out of memory|allocation would exceed memory limit|insufficient virtual memory|"
       "memory allocation failure|cannot allocate vector of size"},
      {Cause::oom_host, certain,
       "allowed memory size|heap exhausted|nomemoryerror|outofmemoryexception|outofmemoryerror()",
       R"(bytes exhausted|Heap exhausted|\(NoMemoryError\)|(Unhandled|ERROR:).*OutOfMemory)"},
      {Cause::oom_host, likely, "reallocate|realloc |malloc |calloc ",
       R"((failed to|unable to|cannot|could ?n.t) (reallocate|realloc|malloc|calloc) \d+ bytes)"},
      {Cause::oom_host, likely, "error allocating|failed to map segment",
       R"(allocating \d+ bytes|shared object($|: Cannot allocate))"},
      {Cause::oom_host, certain, "memoryerror|bad_alloc|memory allocation of",
       R"(^(E +|\s*)[\w.]*MemoryError(:|$)|(instance of|what\(\):|exception|error)"
       R"(|terminat).*\bbad_alloc|allocation of \d+ bytes failed)",
       R"(undefined|multiple def)"},
      {Cause::oom_host, likely,
       "cannot allocate memory|unable to allocate|failed to allocate|could not allocate|couldn't allocate",
       R"(: Cannot allocate memory|Errno 12|allocate .*\d ?(bytes|[KMGT]i?B)|(error|fatal).*allocate memory)",
       "static TLS"},
      {Cause::oom_host, likely,
       "out of memory|not enough memory|insufficient memory|allocation failed|malloc failed",
       R"(^\s*(\S+: )*(out of|not enough|insufficient) memory|\b(error|fatal|abort\w*)\b[^"']*(of)"
       R"(|enough|insufficient) memory|(memory allocation|malloc) failed)",
       R"(^(test|ok\b|PASS))"},
  };
}

std::vector<Rule> rules_of_kills_and_sources() {
  using enum Sign;
  return {
      {Cause::timeout, certain,
       "***timeout|(timeout)|failed: timeout|+ timeout +|test timed out|timeoutexpired|"
       "cpu time limit exceeded|timeout: sending signal|build timed out|"
       "too long with no output|no output has been received|timeout has been exceeded|] error 124|"
       "timeout (0:",
       "", R"(\w\(timeout\))"},
      {Cause::timeout, certain, "timeout",
       R"((?-i:^\s*\d+/\d+ .* TIMEOUT |\sTIMEOUT( in | +\d+:\d+)|State[=:] ?TIMEOUT))"},
      {Cause::killed, certain, "killed",
       R"((?-i:(^|\d +|: )Killed(: 9)?(\s*$|\s{2,}| \(core)|[(\[]Killed[)\]])|killed by (signal:? )?(9)"
       R"(|SIGKILL)|(Subprocess|Child) killed)"},
      {Cause::killed, certain, "sigkill|signal 9|signal: 9|signal: kill|signal=kill",
       R"((died|exit|terminat|kill|receiv|fail|ended|abort|caught|got)\w*\b.*(SIGKILL|signal:? 9\b))"
       R"(|signal: (9\b|kill)|Signal 9 \()",
       "sending|sigkill_handler|forcefully|unable to shutdown"},
      {Cause::killed, certain, "wtermsig 9|code = -9"},
      {Cause::killed, certain,
       "code 137|code: 137|status 137|status: 137|exit 137|code=137|with 137|exitcode|code -9|code: -9|"
       "status -9|returned 137|value 137",
       R"((code|status|exit|with|returned|exit value)\W+(137|-9)\b|(code|status)\W*-9\b)"},
      {Cause::illegal_instruction, likely, "signal 4|error 132|code 132|status 132|code: 132",
       R"((signal 4|132)\b)"},
      {Cause::illegal_instruction, certain,
       "verify that both the operating system and|instructions, but these aren't available|"
       "cpu does not support x86|cpu isa level is lower"},
      {Cause::timeout, likely, "timeout of|timed out in",
       R"(timeout of \d+ ?m?s(econds)? exceeded|exceeded timeout of \d|timed out in \d)"},
      {Cause::timeout, likely, "code 124|status 124|code: 124", R"(124\b)"},

      {Cause::checksum, certain,
       "checksum mismatch|hash mismatch|do not match the hashes|checksum failed|checksumerror|"
       "checksum verification|hash sum mismatch|checksummismatch|sha256 mismatch|md5 mismatch|"
       "failed to verify the checksum|checksum was |does not match expected value|eintegrity|"
       "wrong checksum|incorrect hash|incorrect checksum|bad checksum|digest mismatch|invalid hash value|"
       "did not pass the validity check",
       "", "verification.*(succe|passed|\\bok\\b|using \\S+$|\\.\\.\\.$)", 2},
      {Cause::checksum, certain, "mismatcherror|hashmismatch", "(md5|sha\\d*|checksum|hash)mismatch"},
      {Cause::checksum, likely, "verification |integrity check|actual checksum",
       R"((verification of \S+ distribution|dependency verification|integrity check) failed)"
       R"(|^\s*Actual checksum)"},
      {Cause::checksum, likely, "checksum|sha256|sha512|md5sum|hash of",
       R"((does not|doesn't|did not) match|mismatch|differ|changed between)"},
      {Cause::checksum, certain, ": failed", R"(^\S+\.(gz|tgz|xz|bz2|zip|zst|tar|whl|run): FAILED$)"},
      {Cause::patch, certain,
       "hunk failed|hunks failed|patch does not apply|patch failed|find file to patch|malformed patch|"
       "previously applied) patch|couldn't apply patch|failed to apply patch|can't apply patch|"
       "corrupt patch|only garbage was found|determine patch level|hunk ignored|hunks ignored|"
       "cannot apply patch|can be reverse-applied|does not apply (enforce|not apply cleanly",
       "", R"(\wpatch failed)"},
      {Cause::checksum, likely, "--crc error|bad crc"},
      {Cause::patch, likely, "file to patch:|skip this patch|no file to patch"},
      {Cause::patch, certain, "hunk #", "FAILED"},
      {Cause::download, likely, "curl: (", "", R"(curl: \(23\))"},
      {Cause::download, likely,
       "could not resolve host|unable to resolve host|couldn't resolve host|failure in name resolution|"
       "requested url returned error|certificate verify failed|ssl certificate problem|cannot verify |"
       "failed to download|download failed|couldn't download|could not download|unable to download|"
       "error downloading|error: downloading|failed to fetch|all fetchers failed|fatal: unable to access|"
       "failed to clone|could not read from remote|urlopen error|http error 4|http error 5|condahttperror|"
       "max retries exceeded with url|readtimeouterror|unable to establish ssl|downloading it didn't work|"
       "could not transfer artifact|error: rpc failed|early eof|network is unreachable|"
       "failed to establish a new connection|the server sent an html page|httperror: |errimagepull",
       "", "NCCL|gloo"},
      {Cause::download, likely,
       "toomanyrequests|pull rate limit|429 too many|failed to pull|error pulling|tls handshake timeout|"
       "unable to fetch|cannot download|npm err! network|npm error network|manifest unknown"},
      {Cause::download, likely, "http://|https://|ftp://",
       R"(://\S+ .*(timeout\b|timed out|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONN(RESET|REFUSED))"
       R"(|connection (reset|refused)|unexpected EOF|no such host|Bad Gateway|Service Unavailable)"
       R"(|\b40[34] (Forbidden|Not Found)))",
       R"(localhost|127\.0\.0\.1|--\S*timeout)"},
      {Cause::download, likely,
       "the read operation timed out|cannot open url|getaddrinfo enotfound|getaddrinfo "
       "eai_again|unknownhostexception"},
      {Cause::download, likely, "cannot get |error 40|error 50|connecting to |dial tcp|fatal: repository",
       R"(cannot get \S+: |(?-i:ERROR [45]\d\d: )|Connecting to .*failed|dial tcp|repository .* not found)"},
      {Cause::permission, likely,
       "permission denied|read-only file system|operation not permitted|permissionerror|eacces:|"
       "is not writable|not writeable|insufficient permissions|administrative privileges|are you root",
       "", "^find:|^du:|Defaulting to user"},
      {Cause::permission, likely,
       "cannot change permissions|cannot set permissions|cannot change owner|maybe need admin|unable to "
       "create directory|could not create '/|cannot create regular file"},
      {Cause::permission, likely,
       "privilege|permission|be root|as root|write access|notwritable|access is denied",
       R"(NotWritable|access is denied|(must|need to|has to) be (run as )?root|(requires?|needs?)"
       R"(|be run with) (root|superuser|admin\w*) priv|(not|n.t) have (the )?(\w+ )?(permission)"
       R"(|write access)|\bno write (access|permission))",
       R"(\bonly (for|if|when)\b|\b(if|may|might)\b)"},
      {Cause::timeout, likely,
       "timed out after|timeouterror|timed out waiting|time limit exceeded|socket timeout"},
  };
}

std::vector<Rule> rules_of_what_is_missing_or_wrong() {
  using enum Sign;
  return {
      {Cause::missing_dependency, certain,
       "cannot find -l|unable to find library|library not found|cannot find crt"},
      {Cause::link_error, certain,
       "undefined reference to|multiple definition of|undefined symbol|duplicate symbol|"
       "relocation truncated|recompile with -fpic|dso missing from|undefined hidden symbol|"
       "error adding symbols|unresolved external|file format not recognized|can not be used when making|"
       "failed to convert gotpcrel"},
      {Cause::link_error, certain,
       "ld: error|lld: error|mold: error|mold: fatal|gold: error|nvlink error|nvlink fatal|ld: cannot find"},
      {Cause::link_error, certain,
       "will not fit in region|overflowed by|overlaps section|is incompatible with|relocation r_|error lnk",
       R"(\bld(\.\w+)?: |error LNK\d)"},
      {Cause::link_error, symptom, "ld returned|linker command failed|final link failed|error: linking with"},
      {Cause::missing_dependency, likely,
       "no module named|command not found|cannot open shared object|"
       "could not find a package configuration|no matching distribution|could not find a version that|"
       "packagenotfounderror|packagesnotfounderror|not found in the pkg-config|were not found|"
       "required package was not found|module(s) are unknown|unable to locate a modulefile|"
       "missing dependencies|missing modules for|missing os dependenc|no cmake_c|bad interpreter|"
       "can't locate |no matching package named|no required module provides|executable file not found|"
       "unable to locate package|could not find compiler|cuda_home environment variable is not set|"
       "failed to find nvcc|could not find nvcc|there is no package called"},
      {Cause::missing_dependency, likely, "could not find|no package '",
       R"((?-i:Could NOT find)|No package '.*' found|error)"},
      {Cause::missing_dependency, likely, "no such file or directory|: not found",
       R"(^(g?make(\[\d+\])?|\S*env): \S+: No such|sh: (line )?\d+: \S+: not found)"
       R"(|\.sh: \d+: .*not found|cannot execute|execvp)"},
      {Cause::missing_dependency, certain,
       "not found|cannot find|can't find|unable to find|required|requires|missing|no acceptable|needed",
       R"(configure: error|ERROR: (Dependency|Program|.*(library|header))|error: linker|error: can't find Rust)"},
      {Cause::missing_dependency, likely,
       "configuration failed because|not available for package|failed to run rustc|unable to find "
       "libclang|kind: notfound|could not find system library|could not find directory of|could not find `"},
      {Cause::missing_dependency, likely, "dependenc|requirement|prerequisite",
       R"((\b(error|fatal)\b|^E: ).*((dependenc|requirement|prerequisite).*(not (available|found)"
       R"(|installed|met|satisfied)|missing)|(unmet|missing|unsatisfied|failed) (build )?(dependenc)"
       R"(|requirement|prerequisite)))"},
      {Cause::missing_dependency, likely,
       "cannot find module|cannot find package|cannot load such file|could not resolve dependenc|"
       "or higher is required|or newer is required|or later is required|or greater is required|"
       "to be installed and|to be on the path"},
      {Cause::missing_dependency, certain, "no known rule to make|no rule to make target",
       R"(['`]/\S+\.(so[.\d]*|a)', needed by)"},
      {Cause::missing_dependency, likely, "using the following names|using the following files"},
      {Cause::missing_dependency, symptom, "filenotfounderror", R"(directory: '[\w+-]+'$)"},
      {Cause::missing_dependency, symptom, "] error 127|exit code 127|exit status 127|importerror: "},
      {Cause::compile_error, certain,
       "error[e0|syntaxerror: |indentationerror: |error compiling cython|-s-00|ptxas error", "", "", 2},
      {Cause::compile_error, certain, "error: ",
       R"((?-i:^(Fatal )?Error: .* at \(1\))|error: (unrecognized command.line option|unknown argument)"
       R"(|unsupported option|invalid value .* in '-|bad value))"},
      {Cause::compile_error, certain, "[error] ", R"(^\[ERROR\] (\S+:\[?\d+[,:]\d+\]?:? |COMPILATION ERROR))",
       "", 2},
      {Cause::compile_error, likely,
       "no instance of overloaded|no matching function for|was not declared in this scope|use of undeclared "
       "identifier|is not a member of|has no member named|\" is undefined|implicit declaration of",
       "error"},
      {Cause::compile_error, likely, ".go:1|.go:2|.go:3|.go:4|.go:5|.go:6|.go:7|.go:8|.go:9",
       R"(^\S+\.go:\d+:\d+: )"},
      {Cause::compile_error, symptom,
       "error: could not compile|compilation aborted for|warnings being treated as errors|"
       "detected in the compilation"},

      {Cause::test_failure, symptom, ": failure|: failed:|panicked at|--- fail:",
       R"(:\d+: (Failure|FAILED:)$|' panicked at|--- FAIL:)", "thread 'main'", 4},
      {Cause::test_failure, symptom, "***exception", "", "", 3},
      {Cause::test_failure, symptom,
       "the following tests failed|test result: failed|failed (failures=|failed (errors=|"
       "errors while running ctest|there are test failures|error: test failed"},
      {Cause::test_failure, symptom, "failed|fail: |not ok |failures: |fail  ",
       R"((^\W*|[,;:=(|] *|(with|and) )[1-9]\d* (tests? )?failed)"
       R"(|(?-i:^FAIL: |^not ok \d|^FAILED \S+::|\.\.\. FAILED)"
       R"(|^\s*\d+/\d+ .* FAIL |Result: FAIL)|^(# )?FAIL: +[1-9]|Failures: [1-9]|\btests? (\S+ )?failed)",
       R"(\b(0|no) (tests? )?failed|Performing Test|(rank|task|job|attempt|try|step|process) \d+ failed)"},

      {Cause::test_failure, symptom, " failure| failing",
       R"(^\s*\d+ (examples?|tests?|runs?|specs?), .*\b[1-9]\d* failures?\b|^\s*[1-9]\d* failing$)"},
      {Cause::test_failure, symptom, "[ fail |error: test failures",
       R"(\[ FAIL [1-9]|^Error: Test failures)"},
      {Cause::test_failure, symptom, "check] error|test] error|tests] error",
       R"(\*\*\* \[(.*: )?(check|tests?)\])"},

  };
}

std::vector<Rule> rules_of_endings() {
  using enum Sign;
  return {
      {Cause::none, retry,
       "retrying|falling back|reducing batch|reducing the batch|trying again|smaller batch|recovered from",
       "", R"(\btry (a|red|us)|consider|please|fail)"},
      {Cause::none, failure,
       "*** [|*** no rule|build stopped|configure: error|cmake error|errors occurred|sanity check failed|"
       "traceback (most recent|segmentation fault|core dumped|terminate called|fatal error|fatal: |"
       "build failed|build failure|installation ended unsuccessfully|srun: error|slurmstepd: error|"
       "error: *** job |error: *** step |"
       "mpi_abort|= errors =|= failures =|did not complete successfully|subprocess-exited-with-error|"
       "==> error|ninja: error|job failed|error: command |execution halted|killedworker: ",
       "", "not a git repository|No names found"},
      {Cause::none, failure, "exit code|exit status|exited with|failed: |non-zero|error: ",
       R"((code|status):? [1-9]|^(?-i:FAILED: |ERROR: |error: |(E +)?[\w.]+Error: ))"},
      {Cause::none, failure, "error: |[error] |npm err|exiting with failure|exception in thread",
       R"(^(?-i:Error: |\[ERROR\] |npm (ERR!|error) |Exception in thread "main"))"
       R"(|Exiting with failure status)"},
      {Cause::none, failure,
       "exitcode|bad termination|running at |exit code: |exited on signal|exiting improperly|process name: "
       "|return code = ",
       R"(exitcode *: -?[1-9]|BAD TERMINATION|PID \d+ RUNNING AT|EXIT CODE: [1-9]|exited on signal|exiting improperly|Process name: \[\[|return code = -?[1-9])"},
      {Cause::none, noted,
       "hostname|host=|on host|on node|running on|world_size|world size|rank=|from rank|from process|mpi "
       "startup()",
       "rank|startup"},
      {Cause::none, error_like, "error|failed|cannot |not found",
       R"((^|\s)(error|failed|cannot|not found)\b)"},
  };
}

}  // namespace

const std::vector<Rule>& diagnosis_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    // An echo may quote its cause, so what names a cause for certain goes first.
    for (const auto part : {rules_of_successes_and_tests, rules_of_schedulers_and_hardware,
                            rules_of_resources_and_compilers, rules_of_echoes, rules_of_kills_and_sources,
                            rules_of_what_is_missing_or_wrong, rules_of_programs, rules_of_endings})
      append(all, part());
    return all;
  }();
  return rules;
}

}  // namespace kiln::diagnose
