# From Boost's "Getting Started on Unix Variants", and B2's manual.
extends: Script
untried: true
oldest: '1.69'
parameters:
  boost_mpi: {default: false, help: Builds Boost.MPI}
  only_python_bindings: {default: false, help: Builds only Boost.Python}
  tagged_layout: {default: true, help: 'Names the libraries like libboost_thread-mt-x64, with links of the plain names'}
  single_threaded: {default: true, help: 'With that layout, builds the single-threaded variants too'}
  toolset: {default: '', help: B2's name for the compiler}
  use_glibcxx11_abi: {help: Sets `_GLIBCXX_USE_CXX11_ABI`}
rules:
  - let:
      tools: "toolset or {'intel': 'intel-linux', 'llvm': 'clang', 'nvidia': 'pgi'}.get(compiler, 'gcc')"
      abi: "'' if use_glibcxx11_abi == None else ' -D_GLIBCXX_USE_CXX11_ABI=' + ('1' if use_glibcxx11_abi else '0')"
      tag: "'-mt-' + {'x86_64': 'x64', 'aarch64': 'a64', 'ppc64le': 'p64', 'riscv64': 'r64'}.get(arch, '')"
      b2: >-
        './b2 -j %(parallel)s --prefix=%(installdir)s --user-config=user-config.jam toolset=' + tools
        + ' cxxflags="$CXXFLAGS' + abi + '" linkflags="$LDFLAGS"'
        + ''.join([' -s%s_INCLUDE=%s/include -s%s_LIBPATH=%s/lib' % (one.upper(), root(one), one.upper(), root(one)) for one in ['bzip2', 'zlib'] if one in deps])
        + (' --with-python' if only_python_bindings else '')
        + (' --layout=tagged threading=' + ('single,multi' if single_threaded and not only_python_bindings else 'multi') if tagged_layout else '')
    add:
      instead_of_step:
        configure: |
          %(preopts)s ./bootstrap.sh --with-toolset={{tools}} --prefix=%(installdir)s %(opts)s
          sed -i '/using {{tools}} ;/d' project-config.jam
          echo "using {{tools}} : : ${CXX_SEQ:-$CXX} ;" >user-config.jam
          {{'echo "using mpi : $MPICXX ;" >>user-config.jam' if boost_mpi else ''}}
        build: '%(preopts)s {{b2}} %(opts)s'
        install: '%(preopts)s {{b2}} install %(opts)s'
    default: {modextravars: {BOOST_ROOT: '%(installdir)s'}}
    check: {dirs: [include/boost]}
  - when: tagged_layout
    add:
      after_step:
        install: |
          cd %(installdir)s/lib
          for file in libboost_*{{tag}}.*; do ln -sf "$file" "${file/{{tag}}/}"; done
  - when: not only_python_bindings
    check: {files: [lib/libboost_thread.so]}
  - when: tagged_layout and not only_python_bindings
    check: {files: ['lib/libboost_thread{{tag}}.so']}
  - when: not only_python_bindings and not at_least(version, '1.89')
    check: {files: [lib/libboost_system.so]}
  - when: boost_mpi
    check: {files: [lib/libboost_mpi.so]}
  - when: only_python_bindings and 'Python' in deps
    check: {files: ["lib/libboost_python{{''.join(deps['Python'].split('.')[:2])}}.so"]}
