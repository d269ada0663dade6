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
  use_glibcxx11_abi: {type: boolean, help: Sets `_GLIBCXX_USE_CXX11_ABI`}
rules:
  - let:
      tools: "toolset or {'intel': 'intel-linux', 'llvm': 'clang', 'nvidia': 'pgi'}.get(compiler, 'gcc')"
      abi: "'' if use_glibcxx11_abi == None else ' -D_GLIBCXX_USE_CXX11_ABI=' + ('1' if use_glibcxx11_abi else '0')"
      tag: "'-mt-' + {'x86_64': 'x64', 'aarch64': 'a64', 'ppc64le': 'p64', 'riscv64': 'r64'}.get(arch, '')"
      sources_of: >-
        [' -s%s_%s=%s/%s' % (one.upper(), kind, root(one), folder) for one in ['bzip2', 'zlib'] if one in deps
        for kind, folder in [('INCLUDE', 'include'), ('LIBPATH', 'lib')]]
      threading: "'single,multi' if single_threaded else 'multi'"
      b2: >-
        './b2 -j %(parallel)s --prefix=%(installdir)s --user-config=user-config.jam toolset=' + tools
        + ' cxxflags="$CXXFLAGS' + abi + '" linkflags="$LDFLAGS"'
        + ''.join(sources_of)
        + (' --with-python' if only_python_bindings else '')
        + (' --layout=tagged threading=' + threading if tagged_layout else '')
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
  - let: {python: "'python' + ''.join(deps.get('Python', '').split('.')[:2])"}
  - for: >-
      library, wanted in
      [('thread', not only_python_bindings), ('system', not only_python_bindings and not at_least(version, '1.89')),
      ('mpi', boost_mpi), (python, only_python_bindings and 'Python' in deps)]
    when: wanted
    check: {files: ["lib/libboost_{{library}}{ {{',' + tag if tagged_layout else ''}} }.so"]}
