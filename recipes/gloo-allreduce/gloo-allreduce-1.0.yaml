name: gloo-allreduce
version: "1.0"
homepage: https://github.com/pytorch/gloo
description: Checks a Gloo allreduce within one node, over TCP and over each active InfiniBand or RoCE port.
toolchain: SYSTEM
easyblock: CMakeMake
moduleclass: tools

sources: [{path: src}]
osdependencies: [OS_PKG_GLOO_DEV, OS_PKG_IBVERBS_DEV]
requires:
  programs: [g++]

sanity_check_paths: {files: [bin/gloo-allreduce], dirs: []}

tests:
  - name: sums-over-tcp
    run: gloo-allreduce --transport tcp --ranks 3 --elements 100000
    timeout: 2m
  - name: wrong-sum-is-caught
    run: >-
      gloo-allreduce --inject-fault 2> errors || status=$?;
      test "${status:-0}" -eq 1 && grep '^FAILED: wrong sum' errors
    timeout: 2m
  - name: sums-over-verbs
    run: gloo-allreduce --transport verbs
    timeout: 2m
    requires: {ibverbs: {active_ports: 1}}
