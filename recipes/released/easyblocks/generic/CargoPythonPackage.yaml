# A Python package with parts in Rust, which maturin or setuptools-rust builds.
extends: PythonPackage
untried: true
parameters:
  offline: {default: true, help: False lets cargo download what `crates` lacks}
rules:
  - prepend: {step_prelude: CARGO_PRELUDE}
  - prepend: {step_prelude: "export CARGO_NET_OFFLINE={{offline}}\n"}
