extends: ConfigureMake
revision: 1
oldest: '2.32'
parameters:
  install_libiberty: {default: true, help: Installs libiberty too}
  with_gold: {default: true, help: 'Builds the gold linker, which version 2.44 has dropped'}
  use_debuginfod: {default: false, help: Links with the system's debuginfod}
rules:
  # The first binutils of a toolchain is built by the system's compiler, and has no libraries to be found.
  - let:
      shared: toolchain['name'] != 'system'
      gold: with_gold and not at_least(version, '2.44') and arch != 'riscv64'
      tools: "'addr2line ar as c++filt elfedit gprof ld ld.bfd nm objcopy objdump ranlib readelf size strings strip'"
    prepend:
      configopts: >-
        --with-sysroot=/ --enable-plugins --enable-ld=default --enable-static
        {{'--enable-shared' if shared else '--disable-shared'}}
        {{'--with-debuginfod' if use_debuginfod else '--without-debuginfod'}}
    default: {step_prelude: unset LIBS}
    check:
      files: ['include/{ansidecl,bfd,bfdlink,dis-asm,symcat}.h', ['lib{,64}/libbfd.a'], ['lib{,64}/libopcodes.a']]
  - for: tool in tools.split() + (['ld.gold'] if gold else [])
    check: {files: ['bin/{{tool}}'], commands: ['{{tool}} --version']}
  - when: gold
    prepend: {configopts: --enable-gold}
  - when: shared
    check: {files: [['lib{,64}/libbfd.so'], ['lib{,64}/libopcodes.so']]}
  - when: "'zlib' in runtime_deps"
    prepend: {configopts: --with-system-zlib}
  # Otherwise configure takes the system's, which other nodes may lack.
  - for: library, software, since in [('msgpack', 'msgpack-c', '2.39'), ('zstd', 'zstd', '2.40')]
    when: at_least(version, since)
    prepend: {configopts: "--with{{'' if software in deps else 'out'}}-{{library}}"}
  - when: install_libiberty
    prepend: {configopts: --enable-install-libiberty}
    add:
      buildopts: CFLAGS="${CFLAGS:--O2 -g} -fPIC"
      after_step:
        install: cd %(installdir)s/include && ln -sf libiberty/libiberty.h libiberty/demangle.h .
    check: {files: ['include/{demangle,libiberty}.h', ['lib{,64}/libiberty.a']]}
