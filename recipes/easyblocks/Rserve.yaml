# Its configure script takes $LIBS for R's own, so the toolchain's must not be there.
extends: RPackage
revision: 1
untried: true
rules:
  - prepend: {step_prelude: "unset LIBS\n"}
