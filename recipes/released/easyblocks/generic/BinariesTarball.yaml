# Every file at the top of the archive is a program.
extends: Script
rules:
  - add:
      instead_of_step:
        install: |
          mkdir -p %(installdir)s/bin
          find . -maxdepth 1 -type f -exec install -m 755 -t %(installdir)s/bin {} +
    check: {dirs: [bin]}
