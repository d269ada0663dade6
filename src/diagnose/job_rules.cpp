#include "diagnose/rules.hpp"

namespace kiln::diagnose {

std::vector<Rule> rules_of_schedulers_and_hardware() {
  using enum Sign;
  return {
      {Cause::node_failure, ruling, "node failure|node_fail|nodes down|boot_fail",
       R"(Node failure on|DUE TO NODE FAILURE|(?-i:\b(NODE|BOOT)_FAIL\b)|(killing|requeue) Job.*node)",
       R"(\b(if|when)\b|mail)"},
      {Cause::node_failure, ruling,
       "sister could not communicate|sister node failed|term_zombie|term_remove_hung_job|node(s) down|host "
       "unavailable|node is down|nodelost|on failed node"},
      {Cause::node_failure, ruling,
       "prolog failure|prolog failed|reason set to|not responding, setting down|node unexpectedly "
       "rebooted|launch failed requeued|node_down|nodedown|nodefail",
       "", "reason set to: (maint|none|reboot|power)"},
      {Cause::cancelled, ruling,
       "due to preemption|due to job requeue|this job is "
       "preempted|term_preempt|term_owner|term_admin|term_force_|was preempted|has been preempted"},
      {Cause::cancelled, ruling, "preempted", R"((?-i:\bPREEMPTED\b))", "mail"},
      {Cause::timeout, ruling, "exceeded wallclock|wallclock limit|this job is timed-out"},
      {Cause::cancelled, symptom, "cancelled|canceled",
       R"(\*\*\* (JOB|STEP) \S+ (ON \S+ )?CANCELLED|(?-i:State\W+CANCELLED|\bCANCELLED( by \d|\+))|\b(job|operation|run|allocation)( \S+)? (was|has been) cancell?ed)",
       "DUE TO|context|because|error:.*(grpc|rpc)"},
      {Cause::cancelled, symptom,
       "deleted at request of|keyboardinterrupt|on user request|interrupted by user|has been revoked|] "
       "interrupt|sending ctrl-c|got signal: 2|killed by owner",
       "", R"(except |got signal: 2\d)"},
      {Cause::gpu_fault, certain,
       "uncorrectable ecc|ecc_uncorrectable|eccuncorrectable|uncorrectable "
       "nvlink|nvlink_uncorrectable|nvlinkuncorrectable|fallen off the bus|gpu is lost|gpu_is_lost|gpuislost|"
       "unable to determine the device handle|double bit ecc|double-bit ecc|hardware stack error|gpu "
       "requires reset|gpu reset required|rminitadapter failed|uncontained error|"
       "peer gpu memory over nvlink or a hardware error|hw exception by gpu|uncorrectable hardware "
       "error|hiperrorecc|uncorrected ecc|cuda_error_contained",
       "", R"(\b(no|0) (uncorr|double)|errors?\W*: *0\b)"},
      {Cause::gpu_fault, certain, "xid (",
       R"(Xid \([^)]*\): (48|54|62|64|74|79|94|95|119|120|136|140|143|154|\d+, (\S+ +)?Fatal)\b)"},
      {Cause::gpu_fault, likely, "caused by previous xid", R"(previous Xid (48|62|74|79|95|119|120|14\d)\b)"},
      // Adapters pin their buffers, and the limit on that is what they meet.
      {Cause::memlock, certain,
       "allocate memory|failed to allocate|unable to alloc|failed to register|cannot register|not enough "
       "memory|out of memory",
       R"(\b(ibv_\w+|mlx\d\w*|libfabric|fi_\w+|ud_\w+|rc_\w+|MR|QP|CQ|efa|openib|ib_md\.c|rcache\.c|mpool\.c)\b)",
       R"(cuda|gpu|\bhip|mm_\w+|shm|\bsysv)"},
      {Cause::crash, symptom, "xid (", R"(Xid \([^)]*\): (13|31|43),)"},
      {Cause::filesystem, certain,
       "stale file handle|stale nfs|input/output error|remote i/o error|cannot send after transport "
       "endpoint|structure needs cleaning|was evicted by|estale",
       R"(stale |i/o|input/output|transport|structure|evicted|(?-i:\bESTALE\b))",
       R"(ibv_|ib_|mlx\d|UCX|fi_\w|/dev/(tty|pts)|socket|nvidia)"},
      {Cause::filesystem, likely, "flock|lockf|file lock|fcntl",
       "errno\\W*(524|37|38|5)\\b|error 524|not implemented|not supported|No locks"},
      {Cause::filesystem, likely, "transport endpoint is not connected", R"(['"/]|cannot access)",
       "what..:|socket|gloo|nccl|shutdown|getpeername"},
      {Cause::filesystem, likely,
       "lustreerror|not responding, |unable to lock file|no locks available|file locking failed|ext4-fs "
       "error|blk_update_request|buffer i/o error|errno 5]|disk i/o error|flock failed",
       "", "errno = 11|temporarily|lock directory|srun|slurm"},
      {Cause::network, certain, "async event|async fatal event|async error",
       "port error|port.down|port_err|catastrophic|device fatal"},
      {Cause::network, symptom,
       "got completion |retry count exceeded|retry exceeded|retry_exc_err|retry counter exceeded|error "
       "polling |completion with error|endpoint timeout|unhandled timeout error|"
       "destination is unreachable|no route to host|port is down|port is not active|no active "
       "ports|ibv_modify_qp failed|ofi poll failed|ofi_handle_cq_error|request completed with error|"
       "no socket interface found|unable to reach each other|no common interface",
       "", R"(https?:|curl|wget|ssh: |\bgit\b|\bpip\b|Failed to establish)"},
      {Cause::network, symptom,
       "connection refused|failed to connect|connect() to|tcp connect|trying to connect to|connection timed "
       "out|network is unreachable|connect to ip|ailed to resolve|name or service not known|could not "
       "resolve hostname",
       R"(gloo|nccl|c10d|socket\w*Connect|TCPStore|rendezvous|\bmpi|btl|ucx|\bpmi|hydra|orte|Dist\w+Error|^\s*Message: |ECONNREFUSED\)$|^(RuntimeError|ssh): |client socket|coordinat|master)",
       "https?:|github|slurmstepd|srun"},
      {Cause::network, symptom,
       "addrinfo() failed|fi_cq_readerr|ofi mtl is aborting|can't open hfi|fabric is not available|no "
       "fabric|ofi endpoint|ofi call|hydu_sock_connect|unable to connect to server|check for firewall|"
       "failed to modify|ucp_ep_create|no active messages transport|no openfabrics connection|ep enable "
       "failed|no usable interfaces|oob_tcp|pmix error: unreachable|unable to find address for|no route "
       "found|net/ofi",
       R"(addrinfo|fi_cq|MTL|hfi|fabric|ofi .*(fail|error|unable)|HYDU|at port|firewall|\bQP\b|ucp_ep.*fail|transport|OpenFabrics|enable|interfaces|oob_tcp.*(fail|error)|UNREACHABLE|address|route)"},
      {Cause::network, symptom,
       "connectfullmesh|rendezvousconnectionerror|connection to the c10d store|server socket has failed to "
       "listen|address already in use|caused by a firewall|"
       "does not know how to route|lost communication with|unable to reliably start|unable to complete a tcp "
       "connection|could not be initialized due to network"},
  };
}

std::vector<Rule> rules_of_echoes() {
  using enum Sign;
  return {
      {Cause::timeout, echo,
       "and may be stuck|termination timeout for|shutdown barrier has failed|deadline_exceeded"},
      {Cause::timeout, echo,
       "collective operation timeout|before timing out|watchdog got stuck|heartbeat monitor timed out|timed "
       "out waiting|to pass monitoredbarrier|socket timeout|"
       "store based barrier|rendezvoustimeouterror|detected by watchdog|wait timeout after|clients "
       "joined|barrier timed out|timeout at nccl work|operations have failed or timed out|"
       "timed out initializing process group",
       R"(collective|watchdog|heartbeat|\d+ ?ms|monitoredBarrier|socket timeout|barrier|rendezvous|clients|NCCL)",
       "https?:"},
      {Cause::network, echo,
       "connection reset by peer|connection closed by|remote process "
       "exited|ncclremoteerror|ncclsystemerror|unhandled system error|broken pipe|socket closed|failed to "
       "recv, got 0|"
       "connection was likely closed|connection reset by remote|readv failed|peer has closed|unexpected eof "
       "from peer|read error [|distnetworkerror",
       R"(gloo|nccl|c10d|socket|TCPStore|\bmpi|btl|ucx|\bpmi|Dist\w+Error|^(Runtime|ConnectionReset|BrokenPipe)Error|rank|by (remote )?peer \S*\d|what\(\))",
       "https?:|urllib|\\bpip\\b|ProtocolError"},
      {Cause::unknown, echo,
       "childfailederror|calledprocesserror|processexitedexception|processraisedexception|signalexception|"
       "distbackenderror|diststoreerror|communicator was aborted|nccl error|ncclinternalerror|"
       "ncclunhandledcudaerror|watchdog thread terminated|take the entire process down|taking the entire "
       "process down|easybuilderror|processerror|installerror|error compiling objects|"
       "error building extension|killed by signal: terminated|process killed (sigterm)|signal 15 (|(sigterm) "
       "received|gloo::ioexception|rendezvousclosederror|taskfailedexception|"
       "exited "
       "unexpectedly|workflowerror|childerror|runshellcmderror|subprocesserror|distutilsexecerror|"
       "compileerror|linkerror|backendunavailable|installationsubprocesserror|"
       "engine core initialization failed|enginedeaderror|brokenprocesspool|terminating stepid|terminating "
       "job step",
       "",
       R"(signal SIG(SEGV|BUS|FPE|KILL|ILL|ABRT)|Signals.SIG(SEGV|BUS|KILL|ILL)|status 1(2[47]|3\d)|illegal (mem|addr)|launch failure|device-side|misaligned)"},
  };
}

std::vector<Rule> rules_of_programs() {
  using enum Sign;
  return {
      {Cause::crash, likely,
       "segmentation fault|segmentation violation|sigsegv|segfault at|bus error|sigbus|sigfpe|floating point "
       "exception|floating-point exception - |illegal memory access|illegal address|"
       "illegal_address|illegaladdress|misaligned address|unspecified launch "
       "failure|launch_failed|device-side assert triggered|memory access fault by gpu|an illegal instruction "
       "was|"
       "double free or corruption|): invalid pointer|): invalid next size|): invalid size|corrupted size "
       "vs|corrupted top size|corrupted double-linked|double free detected|unaligned tcache|"
       "stack smashing detected|buffer overflow detected|error: addresssanitizer|caught segfault|floating "
       "invalid|floating divide by zero|floating overflow|access violation|: stack overflow",
       "",
       R"(\w(sigsegv|sigbus|sigfpe)|sig(segv|bus|fpe)\w|handler|trapping|exceptions are signalling|\*\*\*Exception|checking|Try option)"},
      {Cause::crash, likely,
       "signal 11|signal: 11|signal 7|signal: 7|signal 8|signal: 8|exitcode|code = -|code -11|code: 139|code "
       "139|status 139|] error 139|status -11|code: 11|code 135",
       R"(signal:? (11|7|8)\b|(code|status)\W*-(11|7|8)\b|(code|status|error)\W+13[59]\b|(?-i:EXIT CODE: 11\b))"},
      {Cause::crash, echo,
       "sigabrt|aborted|signal 6|signal: 6|exitcode|code = -6|code: 134|code 134|abort trap",
       R"(SIGABRT|(?-i:(^|\d +|: |\()Aborted( +\(core dumped\)| \(6\)|\)|\.?$|  ))|signal:? 6\b|code\W*(-6|134)\b|abort trap)",
       "make|Job step|Installation"},
      {Cause::crash, likely, "assertion `|assertion '", "' failed"},
      {Cause::program_error, likely,
       "fatal called|fail at line|program aborted|simulation crashed|lost atoms|out of range atoms|stopping "
       "code|nan detected|loss is nan|cfl violation|did not converge, aborting"},
      {Cause::program_error, symptom,
       "mpi_abort|mpi_err_|invalid communicator|invalid rank|message truncated|error stop",
       R"(MPI_ABORT was invoked|called MPI_Abort|MPI_ERR_(TRUNCATE|RANK|COUNT|TYPE|COMM|BUFFER|ARG|TAG|OP)|Fatal error in P?MPI_|^\s*(?-i:ERROR STOP))"},
      {Cause::program_error, likely,
       "fortran runtime error|forrtl: severe|error on proc|fatal called from|zbrent: fatal|error edd|i "
       "refuse to continue|very bad news|error in routine|foam fatal|error termination via|"
       "[abort]|lincs warnings|uncaught exception|unhandled exception|exception in thread \"main\"|thread "
       "'main' panicked|check failed: |fatal error: charm|endrun: ",
       "", R"(build\.rs|build script|warning|sanity|integrity)"},
      {Cause::program_error, likely, "error|exception|what():|panic: |stopiteration",
       R"((?-i:^(nested task error: |ERROR: (LoadError: )?)?[\w.$]+(Error|Exception)(: |$|\()|^Exception: |^StopIteration|^\s*what\(\): |^panic: )"
       R"(|^Error in .* :( |$)|^ERROR: LoadError: |^ERROR: .*\(\S+\.cpp:\d+\)$|^Fatal error:$|^Error using ))",
       R"(^(Syntax|Indentation)Error|^\w*(Conda|Resolve|Unsatisfiable|Libmamba|Packages)\w*Error)"},
  };
}

}  // namespace kiln::diagnose
