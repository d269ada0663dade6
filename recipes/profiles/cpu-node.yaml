# A two-socket compute node with InfiniBand. Copy it and put in your own figures, or start from
# `kiln validate --learn` on a node that you trust. A bare value means "at least".
name: cpu-node
requires:
  cpu: {packages: "==2", cores: "==64", microarchitecture: x86_64_v3}
  numa_nodes: "==2"
  # A little under what is fitted: the kernel keeps some. A lost module shows here.
  total_memory: 245GiB
  numa_memory: 120GiB
  memory_errors: {uncorrected: "==0"}
  kernel: "4.18"
  load_per_cpu: "<=2"
  limits: {open_files: 1024}
  ibverbs: {active_ports: 1, rate: 100Gb/s, memlock: unlimited}
  network: [ib0]
  mounts:
    - {path: /, options: rw, free: 2%, free_inodes: 2%}
    - {path: /home, type: "nfs*", options: rw}
    - {path: /scratch, type: lustre, options: rw}
  daemons: [munged, slurmd, sshd, chronyd]
# These are reported, and neither fail nor drain the node.
warn: [load_per_cpu]
# For --deep: what each NUMA node must copy in a second.
memory_bandwidth: 40GiB/s
