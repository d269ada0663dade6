name: stack-ops
version: "1.0"
versionsuffix: -CUDA
homepage: https://pytorch.org/cppdocs
description: >-
  A fused SwiGLU operator with autograd, compiled against libtorch, for Python (import stack_ops)
  and for C++ (libstack_ops, and the trainer stack-train), with CUDA kernels.
toolchain: SYSTEM
easyblock: CMakeMake
moduleclass: ai

sources: [{path: src}]
dependencies: [PyTorch/system]
requires:
  memory: 2GiB
  programs: [g++]
  cuda: {toolkit: "11.5"}  # the first whose nvcc defines __CUDA_ARCH_LIST__

cuda_compute_capabilities: ["8.0"]
configopts: >-
  -DSTACK_OPS_PYTHON_VERSION=%(pyshortver)s
  -DSTACK_OPS_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES="%(cuda_cc_cmake)s"

sanity_check_paths:
  files:
    - bin/stack-train
    - bin/stack-kernel-check
    - lib/libstack_ops.so
    - lib/libstack_kernels.so
    - include/stack_ops/swiglu.h
  dirs: ["lib/python%(pyshortver)s/site-packages/stack_ops"]

tests:
  - name: operator-matches-torch
    run: python3 "$EBROOTSTACKMINOPS/share/tests/test_swiglu.py"
    timeout: 2m
  - name: cpp-trainer-learns
    run: stack-train
    timeout: 2m
  # nvcc's list has no letters: 9.0a appears in it as 9.0.
  - name: kernels-have-requested-capabilities
    run: >-
      diff <(stack-kernel-check --capabilities)
      <(echo %(cuda_cc_space_sep)s | grep -oE '[0-9]+\.[0-9]' | sort -Vu)
    timeout: 1m
  - name: kernels-match-reference-on-gpu
    run: stack-kernel-check
    timeout: 2m
    requires: {cuda: {devices: 1}}
  - name: operator-matches-torch-on-gpu
    run: python3 "$EBROOTSTACKMINOPS/share/tests/test_swiglu.py" --device cuda
    timeout: 2m
    requires: {cuda: {devices: 1}}
  - name: cpp-trainer-learns-on-gpu
    run: stack-train --cuda
    timeout: 2m
    requires: {cuda: {devices: 1}}
