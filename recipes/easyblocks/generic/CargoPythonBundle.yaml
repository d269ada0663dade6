extends: PythonBundle
revision: 1
untried: true
parameters:
  offline: {default: true, help: False lets cargo download what `crates` lacks}
rules:
  - prepend: {exts_default_options: {step_prelude: CARGO_PRELUDE}}
  - prepend: {exts_default_options: {step_prelude: "export CARGO_NET_OFFLINE={{offline}}\n"}}
