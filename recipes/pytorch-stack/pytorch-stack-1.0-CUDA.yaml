name: pytorch-stack
version: "1.0"
versionsuffix: -CUDA
homepage: https://pytorch.org
description: >-
  PyTorch with a compiled operator and its CUDA kernels, a Gloo allreduce check,
  and model and regression tests.
toolchain: SYSTEM
easyblock: Bundle
moduleclass: ai

dependencies:
  - PyTorch/system
  - stack-ops/1.0-CUDA
  - gloo-allreduce/1.0
  - stack-tests/1.0

tests:
  - name: python-runs-compiled-operator
    run: >-
      python3 -c "import torch, stack_ops; x = torch.linspace(-3, 3, 7);
      torch.testing.assert_close(stack_ops.swiglu(x, x + 1), x * x.sigmoid() * (x + 1))"
    timeout: 2m
  - name: programs-run-together
    run: stack-train && gloo-allreduce
    timeout: 2m
  - name: transformer-trains-with-operator
    tier: model
    run: python3 -m stack_tests.transformer_trains --stack-ops
    timeout: 10m
  - name: ranks-match-with-operator
    tier: model
    run: python3 -m stack_tests.ranks_match --stack-ops
    timeout: 10m
  - name: transformer-trains-with-operator-on-gpu
    tier: model
    run: python3 -m stack_tests.transformer_trains --stack-ops --device cuda
    timeout: 10m
    requires: {cuda: {devices: 1}}
  - name: ranks-match-with-operator-on-gpu
    tier: model
    run: python3 -m stack_tests.ranks_match --stack-ops --device cuda
    timeout: 10m
    requires: {cuda: {devices: 1}}
