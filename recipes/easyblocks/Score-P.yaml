# From Score-P's INSTALL. It serves the tools that share its build system too: Cube, OTF2 and Scalasca.
extends: ConfigureMake
revision: 1
untried: true
oldest: '2'
rules:
  # Its configure refuses these, and takes its compilers from the name of their suite.
  - default: {step_prelude: unset CPPFLAGS LDFLAGS LIBS, unrecognized_configure_options: warn}
    add:
      configopts: >-
        --with-nocross-compiler-suite={{ {'llvm': 'clang', 'nvidia': 'nvhpc', 'intel': 'oneapi'}.get(compiler, 'gcc') }}
  - when: "'CUDA' in runtime_deps"
    add: {configopts: --enable-cuda}
  - when: mpi
    add: {configopts: "--with-mpi={{ {'OpenMPI': 'openmpi', 'MPICH': 'mpich3', 'impi': 'intel3'}[mpi] }}"}
  - for: >-
      software, option, folder in
      [('CubeLib', 'cubelib', '/bin'), ('CubeWriter', 'cubew', '/bin'), ('CUDA', 'libcudart', ''),
      ('libunwind', 'libunwind', ''),
      ('OPARI2', 'opari2', '/bin'), ('OTF2', 'otf2', '/bin'),
      ('PAPI', 'papi-header', '/include'), ('PAPI', 'papi-lib', '/lib'), ('PDT', 'pdt', '/bin'), ('Qt5', 'qt', '/bin'),
      ('Qt6', 'qt', '/bin'), ('SIONlib', 'sionlib', '/bin'), ('GOTCHA', 'libgotcha', ''),
      ('binutils', 'libbfd-include', '/include'), ('binutils', 'libbfd-lib', '/lib')]
    when: software in deps and '--with-' + option.split('-')[0] + '=' not in configopts
    add: {configopts: '--with-{{option}}={{root(software)}}{{folder}}'}
