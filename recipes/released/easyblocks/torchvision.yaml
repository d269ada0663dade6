# From torchvision's CONTRIBUTING.md and setup.py.
extends: PythonPackage
untried: true
oldest: '0.13'
rules:
  - prepend:
      step_prelude: |
        export BUILD_VERSION=%(version)s PYTORCH_VERSION={{deps.get('PyTorch')}}
        export TORCHVISION_INCLUDE=$CPATH TORCHVISION_LIBRARY=$LIBRARY_PATH
    # Without its compiled operators it still imports, with a warning.
    check:
      dirs: [lib]
      commands: ["%(python)s -c 'import torch, torchvision; torchvision.ops.nms(torch.ones(1, 4), torch.ones(1), 0.5)'"]
  - when: "'CUDA' in deps"
    prepend: {step_prelude: "export FORCE_CUDA=1 TORCH_CUDA_ARCH_LIST='%(cuda_cc_semicolon_sep)s'\n"}
