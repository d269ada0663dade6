# From CMake's README. What follows `--` goes to the CMake that the script first builds.
extends: ConfigureMake
oldest: '3.18'
parameters:
  use_openssl: {default: true, help: Its own copy of cURL uses OpenSSL}
rules:
  - prepend: {configopts: '--parallel=%(parallel)s'}
  - when: "'--' not in configopts.split()"
    add: {configopts: --}
  - when: "'CMAKE_USE_OPENSSL' not in configopts"
    add: {configopts: "-DCMAKE_USE_OPENSSL={{'ON' if use_openssl else 'OFF'}}"}
  - for: library in 'zlib bzip2 cURL libarchive expat libuv zstd'.split()
    when: library in deps and 'SYSTEM_' + library.upper() not in configopts
    add: {configopts: '-DCMAKE_USE_SYSTEM_{{library.upper()}}=ON'}
  - check: {files: ['bin/{cmake,cpack,ctest}'], commands: [cmake --help]}
  - when: "'ncurses' in deps"
    check: {files: [bin/ccmake], commands: [ccmake --help]}
  # Some projects look for cmake3 first, and would find the system's.
  - add:
      after_step:
        install: |
          cd %(installdir)s/bin
          for tool in ccmake cmake cpack ctest; do [ ! -e $tool ] || ln -sf $tool ${tool}%(version_major)s; done
