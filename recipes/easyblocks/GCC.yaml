# From "Installing GCC", and the GCC wiki's page on offloading. GMP, MPFR, MPC and ISL are built in its tree.
extends: Script
revision: 1
untried: true  # its bootstrap and its offloading
oldest: '11'
parameters:
  languages: {default: [c, c++, fortran], help: For `--enable-languages`}
  withisl: {default: false, help: Builds with the ISL that is among the sources}
  withlto: {default: true, help: Builds link-time optimisation}
  withnvptx: {default: false, help: 'Offloads to NVIDIA GPUs, with the newlib and nvptx-tools among the sources'}
  multilib: {default: false, help: Builds the 32-bit libraries too}
  bootstrap: {default: true, help: 'Builds three times, each with the compiler before, and compares the last two'}
  profiled: {default: false, help: Optimises the compiler by a profile of its own build}
rules:
  - let: {target: "'all' if not bootstrap else 'profiledbootstrap' if profiled else 'bootstrap'"}
    prepend:
      configopts: >-
        --enable-languages={{','.join(languages)}} --{{'enable' if multilib else 'disable'}}-multilib
        --{{'enable' if withlto else 'disable'}}-lto {{'' if withisl else '--without-isl'}}
        --with-local-prefix=%(installdir)s --{{'enable' if bootstrap else 'disable'}}-bootstrap
        --enable-checking=release --enable-shared --enable-static --enable-threads=posix --enable-plugin
    # An empty entry in these means the current folder, which GCC's configure refuses.
    default: {step_prelude: unset LIBS C_INCLUDE_PATH CPLUS_INCLUDE_PATH}
    add:
      instead_of_step:
        configure: |
          for library in gmp mpfr mpc {{'isl' if withisl else ''}}; do
            for folder in ../$library-[0-9]*/; do [ ! -d "$folder" ] || ln -sfn "$folder" $library; done
          done
          mkdir -p host && cd host
          %(preopts)s ../configure --prefix=%(installdir)s %(opts)s
        build: "%(preopts)s make -C host -j %(parallel)s {{target}} %(opts)s"
        install: |
          %(preopts)s make -C host install %(opts)s
          ln -sf gcc %(installdir)s/bin/cc
    check:
      files: ['bin/{cc,cpp,gcc,gcov}', ['lib{,64}/libgcc_s.so'], ['lib{,64}/libgomp.so']]
      dirs: [libexec/gcc]
      commands: ['echo "int main(void) { return 0; }" | gcc -xc -fopenmp - -o c && ./c']
  - when: withlto
    check: {commands: ['echo "int main(void) { return 0; }" | gcc -xc -flto - -o c && ./c']}
  - when: "'c++' in languages"
    check:
      files: ['bin/{c++,g++}', ['lib{,64}/libstdc++.so']]
      commands: ['printf "#include <iostream>\nint main() { std::cout << 1; }" | g++ -xc++ - -o c && ./c']
  - when: "'fortran' in languages"
    add: {after_step: {install: ln -sf gfortran %(installdir)s/bin/f77 && ln -sf gfortran %(installdir)s/bin/f95}}
    check:
      files: ['bin/{f77,f95,gfortran}', ['lib{,64}/libgfortran.so']]
      commands: ['echo end | gfortran -xf95 -ffree-form - -o f && ./f']
  - when: withnvptx
    prepend: {configopts: --enable-offload-targets=nvptx-none --without-cuda-driver}
    add:
      after_step:
        install:
          - |
            cd %(builddir)s/nvptx-tools-*/
            ./configure --prefix=%(installdir)s
            make -j %(parallel)s
            make install
          - |
            export PATH=%(installdir)s/bin:$PATH LD_LIBRARY_PATH=%(installdir)s/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
            ln -sfn ../newlib-*/newlib newlib
            mkdir -p nvptx && cd nvptx
            ../configure --prefix=%(installdir)s --target=nvptx-none --enable-languages={{','.join(languages)}},lto \
              --enable-as-accelerator-for="$(gcc -dumpmachine)" --with-build-time-tools=%(installdir)s/nvptx-none/bin \
              --disable-sjlj-exceptions --enable-newlib-io-long-long
            make -j %(parallel)s
            make install
    check:
      files: [bin/nvptx-none-as]
      commands:
        - |
          printf 'int main(void) {\n#pragma omp target\n{ }\nreturn 0; }' | gcc -xc -fopenmp -foffload=nvptx-none - -o c
