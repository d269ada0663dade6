# From NVIDIA's "CUDA Installation Guide for Linux", on the runfile. It installs the toolkit, and no driver.
extends: Binary
untried: true
oldest: '11'
rules:
  - template: {cudaarch: "{{ {'aarch64': '_sbsa', 'ppc64le': '_ppc64le'}.get(arch, '') }}"}
    let:
      samples: not at_least(version, '11.6')
      places: >-
        '--toolkitpath=%(installdir)s --defaultroot=%(installdir)s'
        + (' --samples --samplespath=%(builddir)s' if samples else '')
    default:
      prepend_to_path: [nvvm/bin]
      modextravars: {CUDA_HOME: '%(installdir)s', CUDA_PATH: '%(installdir)s', CUDA_ROOT: '%(installdir)s'}
    add:
      instead_of_step:
        install: |
          sh ./cuda_*.run --noexec --nox11 --target unpacked
          cd unpacked
          %(preopts)s LANG=C ./cuda-installer --silent --toolkit --override {{places}} %(opts)s
          mkdir -p %(installdir)s/stubs
          cp -rL %(installdir)s/lib64/stubs %(installdir)s/stubs/lib64
      # The stubs are for the linker alone: a program that loads one finds no GPU.
      modextrapaths:
        CPATH: [extras/CUPTI/include, nvvm/include]
        LD_LIBRARY_PATH: [extras/CUPTI/lib64, nvvm/lib64]
        LIBRARY_PATH: [extras/CUPTI/lib64, nvvm/lib64, stubs/lib64]
        PKG_CONFIG_PATH: [pkgconfig]
    check:
      files:
        - bin/{fatbinary,nvcc,nvlink,ptxas}
        - extras/CUPTI/lib64/libcupti.so
        - lib64/libcu{blas,dart,fft,rand,sparse}.so
      dirs: [extras/CUPTI/include, include]
      commands: [nvcc --version]
  - when: samples
    check: {files: [samples/Makefile]}
