# From "Configure Python", in Python's manual.
extends: ConfigureMake
oldest: '2.7'
part_easyblock: PythonPackage
parameters:
  optimized: {default: true, help: Optimises the interpreter by a profile}
  use_lto: {default: true, help: Optimises it at link time}
  install_pip: {default: true, help: Installs the pip that comes with it}
  ebpythonprefixes: {default: true, help: It finds the packages and .pth files below `$EBPYTHONPREFIXES`}
  ulimit_unlimited: {default: false, help: Builds with no limit on the stack}
  patch_ctypes_ld_library_path:
    help: Only for sites whose modules leave LD_LIBRARY_PATH alone, which kiln's never do
    unused: true
rules:
  - let: {short: "'.'.join(version.split('.')[:2])", three: "at_least(version, '3')"}
    set: {provides_python: true}
    default:
      exts_default_options: {pip_ignore_installed: false, source_urls: [PYPI_SOURCE]}
      fix_python_shebang_for: ['bin/*']
    prepend: {configopts: "--enable-shared --with-ensurepip={{'upgrade' if install_pip else 'no'}}"}
    add:
      after_step:
        install: |
          cd %(installdir)s/bin
          [ -e python ] || ln -s python{{short}} python
          [ -e python-config ] || ln -s python{{short}}-config python-config
          [ -e pip ] || [ ! -e pip{{short}} ] || ln -s pip{{short}} pip
    check:
      files: ['bin/python{,{{short}},-config}', 'lib/libpython{{short}}.so']
      dirs: ['include/python{{short}}', 'lib/python{{short}}']
      commands: [python --version, python-config --cflags, python -c 'import _ctypes']
  - when: not three
    prepend: {configopts: --enable-unicode=ucs4 --with-threads}
  - when: three and optimized
    prepend: {configopts: --enable-optimizations}
  - when: three and use_lto and compiler == 'gcc'
    prepend: {configopts: --with-lto}
  - when: three and 'OpenSSL' in deps
    prepend: {configopts: '--with-openssl={{root("OpenSSL")}}'}
  - when: ulimit_unlimited
    prepend: {step_prelude: "ulimit -s hard\n"}
  - when: install_pip
    check: {files: [bin/pip], commands: [python -m pip --version]}
  # The build goes on without a module whose library it cannot find.
  - for: >-
      software, module in
      [('OpenSSL', 'ssl'), ('libreadline', 'readline'), ('SQLite', 'sqlite3'), ('bzip2', 'bz2'), ('zlib', 'zlib'),
      ('ncurses', 'curses'), ('XZ', 'lzma' if three else ''), ('Tk', '_tkinter')]
    when: software in deps and module
    check: {commands: ["python -c 'import {{module}}'"]}
  - when: ebpythonprefixes
    add:
      after_step:
        install: |
          cat >%(installdir)s/lib/python{{short}}/site-packages/sitecustomize.py <<'PYTHON'
          """Adds the packages of the modules in $EBPYTHONPREFIXES, after a virtual environment's and before Python's own."""
          import os
          import site
          import sys

          _own = os.path.dirname(os.path.abspath(__file__))
          _later = sys.path[sys.path.index(_own):] if _own in sys.path else []
          del sys.path[len(sys.path) - len(_later):]
          for _prefix in filter(None, os.environ.get("EBPYTHONPREFIXES", "").split(os.pathsep)):
              site.addsitedir(os.path.join(_prefix, "lib", "python{{short}}", "site-packages"))
          sys.path += [_folder for _folder in _later if _folder not in sys.path]
          PYTHON
