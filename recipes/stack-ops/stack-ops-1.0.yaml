name: stack-ops
version: "1.0"
homepage: https://pytorch.org/cppdocs
description: >-
  A fused SwiGLU operator with autograd, compiled against libtorch, for Python (import stack_ops)
  and for C++ (libstack_ops, and the trainer stack-train).
toolchain: SYSTEM
easyblock: CMakeMake
moduleclass: ai

sources: [{path: src}]
dependencies: [PyTorch/system]
requires:
  memory: 2GiB
  programs: [g++]

configopts: -DSTACK_OPS_PYTHON_VERSION=%(pyshortver)s

sanity_check_paths:
  files: [bin/stack-train, lib/libstack_ops.so, include/stack_ops/swiglu.h]
  dirs: ["lib/python%(pyshortver)s/site-packages/stack_ops"]

tests:
  - name: operator-matches-torch
    run: python3 "$EBROOTSTACKMINOPS/share/tests/test_swiglu.py"
    timeout: 2m
  - name: cpp-trainer-learns
    run: stack-train
    timeout: 2m
