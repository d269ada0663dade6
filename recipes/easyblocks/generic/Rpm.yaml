# The packages' files, with none of their scripts run.
extends: Binary
revision: 1
rules:
  - default: {prepend_to_path: [usr/bin]}
    add:
      modextrapaths: {PATH: [usr/sbin], LD_LIBRARY_PATH: [usr/lib, usr/lib64], MANPATH: [usr/share/man]}
      instead_of_step:
        install: |
          set -o pipefail
          for package in ./*.rpm; do rpm2cpio "$package" | (cd %(installdir)s && cpio -idm --no-absolute-filenames); done
