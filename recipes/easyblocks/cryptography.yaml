extends: PythonPackage
revision: 1
untried: true
oldest: '3'
rules:
  - prepend: {step_prelude: "export CFLAGS=\"$CFLAGS -pthread\"\n"}
    check:
      dirs: [lib]
      commands: ["%(python)s -c 'from cryptography.hazmat.bindings.openssl import binding'"]
