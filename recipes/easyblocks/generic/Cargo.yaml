# From the Cargo Book. kiln itself lays out the recipe's `crates`.
extends: Script
revision: 1
builds_extensions: true
parameters:
  enable_tests: {default: true, help: 'Runs `cargo test`'}
  offline: {default: true, help: False lets cargo download what `crates` lacks}
  lto: {default: '', help: 'Link-time optimisation: fat, thin or off'}
rules:
  - let: {profile: "'dev' if toolchainopts.get('debug') else 'release'"}
    prepend: {step_prelude: CARGO_PRELUDE}
    add:
      instead_of_step:
        build: '%(preopts)s cargo build --profile={{profile}} {{"--tests" if enable_tests else ""}} %(opts)s'
        install: '%(preopts)s cargo install --locked --profile={{profile}} --root=%(installdir)s --path=. %(opts)s'
      # It names the crates that went into the programs.
      after_step:
        install: '[ ! -e Cargo.lock ] || install -D -m 644 Cargo.lock %(installdir)s/.meta/%(name)s/Cargo.lock'
    check: {dirs: [bin]}
  - when: enable_tests
    add: {instead_of_step: {test: '%(preopts)s cargo test --profile={{profile}} %(opts)s'}}
  - when: lto
    prepend: {step_prelude: "export CARGO_PROFILE_{{profile.upper()}}_LTO={{lto}}\n"}
  - prepend: {step_prelude: "export CARGO_NET_OFFLINE={{offline}}\n"}
