extends: Tarball
untried: true
oldest: '8'
rules:
  - template:
      cudnnarch: >-
        {{ ({'aarch64': 'sbsa'} if at_least(version, '8.3.3')
        else {'x86_64': 'x64', 'aarch64': 'aarch64sbsa'}).get(arch, arch) }}
    check: {files: [include/cudnn.h, lib64/libcudnn.so]}
