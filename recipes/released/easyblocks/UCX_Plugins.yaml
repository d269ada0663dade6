# UCX's modules for CUDA, to go beside a UCX that was built without them.
extends: ConfigureMake
untried: true
oldest: '1.12'
rules:
  - when: "'CUDA' not in deps"
    refuse: plugins of UCX for anything but CUDA
  - let: {folders: "'src/uct/cuda src/ucm/cuda src/tools/perf/cuda'"}
    prepend:
      preconfigopts: autoreconf -i &&
      configopts: >-
        --enable-optimizations --without-java --disable-doxygen-doc --libdir=%(installdir)s --disable-logging
        --disable-debug --disable-assertions --disable-params-check --with-cuda={{root('CUDA')}}
        {{'--with-gdrcopy=' + root('GDRCopy') if 'GDRCopy' in deps else ''}}
    add:
      instead_of_step:
        build: |
          for folder in {{folders}}; do
            %(preopts)s make -C $folder -j %(parallel)s V=1 %(opts)s
          done
        # UCX looks in one folder, so that must have its own modules too.
        install: |
          for folder in {{folders}}; do
            %(preopts)s make -C $folder install %(opts)s
          done
          for module in "$EBROOTUCX"/lib/ucx/*.so*; do
            [ -e %(installdir)s/ucx/"${module##*/}" ] || ln -s "$module" %(installdir)s/ucx
          done
    default: {modextravars: {UCX_MODULE_DIR: '%(installdir)s/ucx'}}
    check: {files: ['ucx/lib{ucm,uct,ucx_perftest}_cuda.so'], commands: [ucx_info -d]}
  - when: "'GDRCopy' in deps"
    check: {files: [ucx/libuct_cuda_gdrcopy.so]}
