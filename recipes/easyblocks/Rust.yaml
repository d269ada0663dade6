# From Rust's INSTALL.md. x.py downloads the compiler before this one, so the build needs a network.
extends: ConfigureMake
revision: 1
untried: true
oldest: '1.65'
parameters:
  channel: {default: stable, help: 'stable, beta or nightly'}
rules:
  - default:
      build_cmd: ./x.py build
      install_cmd: ./x.py install -j %(parallel)s
      step_prelude: export CARGO_HOME=%(builddir)s/cargo
    prepend:
      configopts: >-
        --enable-extended --sysconfdir=%(installdir)s/etc --disable-docs --set=llvm.download-ci-llvm=false
        --set=rust.channel={{channel}} {{'' if 'Ninja' in deps else '--set=llvm.ninja=false'}}
    check:
      files: ['bin/{cargo,rustc,rustdoc}']
      dirs: [lib/rustlib, 'share/{doc,man}']
      commands: [cargo --version, rustc --version, "echo 'fn main() {}' | rustc - -o main && ./main"]
