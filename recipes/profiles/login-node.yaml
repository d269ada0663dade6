# A login node: people compile and submit here. Copy it and put in your own figures.
# A bare value means "at least".
name: login-node
requires:
  total_memory: 60GiB
  available_memory: 4GiB
  load_per_cpu: "<=1.5"
  programs: [sbatch, gcc, make, git]
  mounts:
    - {path: /, options: rw, free: 5%, free_inodes: 5%}
    - {path: /home, options: rw, free: 1%}
  daemons: [sshd, munged]
  listening: [22]
  # Work that belongs in a job: any process of an ordinary user that is this large or has run this long.
  processes:
    - {name: "*", from_uid: 1000, memory: "<=32GiB", cpu_time: "<=4h"}
  files:
    - {path: /etc/slurm/slurm.conf, matches: "^ClusterName="}
    - {path: /tmp, type: folder, mode: "1777"}
  commands:
    - {name: Slurm answers, run: scontrol ping, contains: is UP}
osdependencies: [OS_PKG_IBVERBS_DEV, OS_PKG_OPENSSL_DEV]
warn: [load_per_cpu, "processes *"]
