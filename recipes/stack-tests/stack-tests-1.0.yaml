name: stack-tests
version: "1.0"
homepage: https://pytorch.org
description: Model and regression tests for a PyTorch installation, each with a fault that it must catch.
toolchain: SYSTEM
easyblock: PythonPackage
moduleclass: ai

sources: [{path: src}]
osdependencies: [OS_PKG_PYTHON_SETUPTOOLS, OS_PKG_PYTHON_WHEEL]
dependencies: [PyTorch/system]

sanity_check_paths:
  files: []
  dirs: ["lib/python%(pyshortver)s/site-packages/stack_tests"]

tests:
  - name: zero-checkpoint
    run: python3 -m stack_tests.zero_checkpoint
    timeout: 3m
  - name: zero-checkpoint-catches-lost-shard
    run: python3 -m stack_tests.fails_with "state differs" zero_checkpoint --inject-fault lost-shard
    timeout: 3m
  - name: zero-checkpoint-catches-wrong-device
    run: python3 -m stack_tests.fails_with "wrong device" zero_checkpoint --inject-fault wrong-device
    timeout: 3m
  - name: zero-checkpoint-on-gpu
    run: python3 -m stack_tests.zero_checkpoint --device cuda
    timeout: 3m
    requires: {cuda: {devices: 1}}
  - name: zero-checkpoint-catches-lost-shard-on-gpu
    run: >-
      python3 -m stack_tests.fails_with "state differs"
      zero_checkpoint --device cuda --inject-fault lost-shard
    timeout: 3m
    requires: {cuda: {devices: 1}}
  - name: zero-checkpoint-catches-wrong-device-on-gpu
    run: >-
      python3 -m stack_tests.fails_with "wrong device"
      zero_checkpoint --device cuda --inject-fault wrong-device
    timeout: 3m
    requires: {cuda: {devices: 1}}

  - name: empty-cache
    run: python3 -m stack_tests.empty_cache
    timeout: 3m
  - name: empty-cache-catches-stray-context
    run: python3 -m stack_tests.fails_with "stray context" empty_cache --inject-fault
    timeout: 3m
  - name: empty-cache-beside-gpu
    run: python3 -m stack_tests.empty_cache --case cpu-worker
    timeout: 3m
    requires: {cuda: {devices: 1}}
  - name: empty-cache-catches-stray-context-beside-gpu
    run: python3 -m stack_tests.fails_with "stray context" empty_cache --case cpu-worker --inject-fault
    timeout: 3m
    requires: {cuda: {devices: 1}}
  - name: empty-cache-on-second-gpu
    run: python3 -m stack_tests.empty_cache --case second-gpu
    timeout: 3m
    requires: {cuda: {devices: 2}}
  - name: empty-cache-catches-stray-context-on-second-gpu
    run: python3 -m stack_tests.fails_with "stray context" empty_cache --case second-gpu --inject-fault
    timeout: 3m
    requires: {cuda: {devices: 2}}

  - name: batch-freed
    run: python3 -m stack_tests.batch_freed
    timeout: 3m
  - name: batch-freed-catches-kept-batch
    run: python3 -m stack_tests.fails_with "batch still alive" batch_freed --inject-fault
    timeout: 3m
  - name: batch-freed-on-gpu
    run: python3 -m stack_tests.batch_freed --device cuda
    timeout: 3m
    requires: {cuda: {devices: 1}}
  - name: batch-freed-catches-kept-batch-on-gpu
    run: python3 -m stack_tests.fails_with "batch still alive" batch_freed --device cuda --inject-fault
    timeout: 3m
    requires: {cuda: {devices: 1}}

  - name: transformer-trains
    tier: model
    run: python3 -m stack_tests.transformer_trains
    timeout: 10m
  - name: transformer-trains-catches-frozen-weights
    tier: model
    run: python3 -m stack_tests.fails_with "loss too high" transformer_trains --inject-fault
    timeout: 10m
  - name: transformer-trains-on-gpu
    tier: model
    run: python3 -m stack_tests.transformer_trains --device cuda
    timeout: 10m
    requires: {cuda: {devices: 1}}
  - name: transformer-trains-catches-frozen-weights-on-gpu
    tier: model
    run: python3 -m stack_tests.fails_with "loss too high" transformer_trains --device cuda --inject-fault
    timeout: 10m
    requires: {cuda: {devices: 1}}

  - name: ranks-match
    tier: model
    run: python3 -m stack_tests.ranks_match
    timeout: 10m
  - name: ranks-match-catches-unshared-gradients
    tier: model
    run: python3 -m stack_tests.fails_with "weights differ" ranks_match --inject-fault
    timeout: 10m
  - name: ranks-match-on-gpu
    tier: model
    run: python3 -m stack_tests.ranks_match --device cuda
    timeout: 10m
    requires: {cuda: {devices: 1}}
  - name: ranks-match-catches-unshared-gradients-on-gpu
    tier: model
    run: python3 -m stack_tests.fails_with "weights differ" ranks_match --device cuda --inject-fault
    timeout: 10m
    requires: {cuda: {devices: 1}}

  - name: bf16-trains
    tier: model
    run: python3 -m stack_tests.transformer_trains --bf16
  - name: bf16-trains-on-gpu
    tier: model
    run: python3 -m stack_tests.transformer_trains --bf16 --device cuda
    requires: {cuda: {devices: 1}}

  - name: collectives
    tier: model
    run: python3 -m stack_tests.collectives
  - name: collectives-catches-wrong-number
    tier: model
    run: python3 -m stack_tests.fails_with "wrong result" collectives --inject-fault
  - name: nccl-on-all-gpus
    tier: model
    run: python3 -m stack_tests.collectives --device cuda
    requires: {cuda: {devices: 2}}
  - name: nccl-catches-wrong-number
    tier: model
    run: python3 -m stack_tests.fails_with "wrong result" collectives --device cuda --inject-fault
    requires: {cuda: {devices: 2}}

  - name: fsdp-matches
    tier: model
    run: python3 -m stack_tests.fsdp_matches
  - name: fsdp-matches-catches-repeated-batch
    tier: model
    run: python3 -m stack_tests.fails_with "losses differ" fsdp_matches --inject-fault
  - name: fsdp-matches-on-all-gpus
    tier: model
    run: python3 -m stack_tests.fsdp_matches --device cuda
    requires: {cuda: {devices: 1}}
  - name: fsdp-matches-catches-repeated-batch-on-all-gpus
    tier: model
    run: python3 -m stack_tests.fails_with "losses differ" fsdp_matches --device cuda --inject-fault
    requires: {cuda: {devices: 1}}

  - name: compile-matches
    tier: model
    run: python3 -m stack_tests.compile_matches
  - name: compile-matches-catches-lost-activation
    tier: model
    run: python3 -m stack_tests.fails_with "results differ" compile_matches --inject-fault
  - name: compile-matches-on-gpu
    tier: model
    run: python3 -m stack_tests.compile_matches --device cuda
    requires: {cuda: {devices: 1}}
  - name: compile-matches-catches-lost-activation-on-gpu
    tier: model
    run: python3 -m stack_tests.fails_with "results differ" compile_matches --device cuda --inject-fault
    requires: {cuda: {devices: 1}}
