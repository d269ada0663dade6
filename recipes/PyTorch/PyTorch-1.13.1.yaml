name: PyTorch
version: 1.13.1
homepage: https://pytorch.org
description: PyTorch for CPUs, with OpenBLAS and Gloo, compiled against the system's libraries. It has no FFT or RPC.
toolchain: SYSTEM
easyblock: PyTorch
moduleclass: ai
only_by_version: true  # it takes hours; `PyTorch` alone means PyTorch/system

sources: [pytorch_1.13.1+dfsg.orig.tar.xz]
patches:
  - PyTorch-1.13.1-no-foxi.patch
  - PyTorch-1.13.1-system-fmt.patch
  - PyTorch-1.13.1-no-pocketfft.patch
  - PyTorch-1.13.1-no-rpc.patch
  - PyTorch-1.13.1-no-kineto.patch
  - PyTorch-1.13.1-one-optimisation.patch
  - {name: support/ActivityType.h, copy: torch/csrc/profiler}
  - {name: support/expecttest.py, copy: test}
checksums: [d0355588b8528566d477e6ebf1b4d9d036a6fd75711339f66b27472ce5879dc7]
download_instructions: >-
  On Debian 12, add deb-src to the Types of /etc/apt/sources.list.d/debian.sources, and run
  `sudo apt-get update && apt-get source --download-only pytorch`. Only the .orig.tar.xz is needed.

osdependencies:
  - OS_PKG_IBVERBS_DEV
  - OS_PKG_GLOO_DEV
  - OS_PKG_PYTHON_DEV
  - OS_PKG_PYTHON_SETUPTOOLS
  - OS_PKG_PYTHON_WHEEL
  - libcpuinfo-dev
  - libeigen3-dev
  - libflatbuffers-dev
  - libfmt-dev
  - libfp16-dev
  - libfxdiv-dev
  - libonnx-dev
  - libopenblas-dev
  - libprotobuf-dev
  - libpsimd-dev
  - libpthreadpool-dev
  - libsleef-dev
  - pybind11-dev
  - flatbuffers-compiler
  - protobuf-compiler
  - python3-numpy
  - python3-pytest
  - python3-typing-extensions
  - python3-yaml
# torch/csrc/jit/python/init.cpp takes 1,824 MiB, and Ninja and Python up to 349 MiB beside it.
requires:
  memory: 2.2GiB
largest_job: 2.2GiB
job_peaks: PyTorch-1.13.1-peaks.json

toolchainopts: {lowopt: true}  # -O1; without this, PyTorch's own -O2 and -O3
blas: OpenBLAS
system_libraries: [cpuinfo, eigen, fp16, fxdiv, gloo, onnx, protobuf, psimd, pthreadpool, pybind11, sleef]
custom_opts:
  - BUILD_CAFFE2=0
  - BUILD_FUNCTORCH=0
  - USE_FBGEMM=0
  - USE_ITT=0
  - USE_KINETO=0
  - USE_MKLDNN=0
  - USE_NNPACK=0
  - USE_NUMA=0
  - USE_PRECOMPILED_HEADERS=1
  - USE_PYTORCH_QNNPACK=0
  - USE_QNNPACK=0
  - USE_TENSORPIPE=0
  - USE_XNNPACK=0
# The header in the source is for another version of FlatBuffers.
preconfigopts: >-
  (cd torch/csrc/jit/serialization && flatc --cpp --gen-mutable --scoped-enums mobile_bytecode.fbs) &&

# Not test_indexing: it takes 6.2 GiB.
pytorch_tests: [test_autograd, test_shape_ops, test_type_promotion, test_view_ops]
known_failures: []
