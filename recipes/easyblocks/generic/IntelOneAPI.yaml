# From Intel's "oneAPI Toolkits Installation Guide for Linux", on the command line. Each source is an offline installer.
extends: Binary
revision: 1
untried: true
oldest: '2021'
rules:
  - default: {prepend_to_path: [], eula: Intel-oneAPI}
    add:
      instead_of_step:
        install: |
          for installer in ./*_offline.sh; do
            %(preopts)s sh "$installer" -a --action install --silent --eula accept --install-dir %(installdir)s %(opts)s
          done
