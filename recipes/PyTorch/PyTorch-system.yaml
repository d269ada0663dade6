name: PyTorch
version: system
homepage: https://pytorch.org
description: >-
  The PyTorch that a Python on this system already has, from the distribution, conda or a venv.
  The module provides that Python as python3 and says how to compile against its libtorch.
toolchain: SYSTEM
easyblock: Adopt
moduleclass: ai

sources: [{path: src}]
osdependencies: [OS_PKG_PYTORCH, OS_PKG_LIBTORCH_DEV]

adopt_programs: {python3: "%(python)s"}
adopt_command: '"%(python)s" describe_torch.py'
postinstallcmds:
  - install -D -m 644 -t "%(installdir)s/share/tests" "%(start_dir)s/test_torch.py"

sanity_check_paths: {files: [bin/python3, share/tests/test_torch.py], dirs: []}

tests:
  - name: adopted-torch-computes
    run: python3 "$EBROOTPYTORCH/share/tests/test_torch.py"
    timeout: 2m
