# From OpenSSL's INSTALL.md.
extends: ConfigureMake
untried: true
oldest: '1.1'
rules:
  - default: {configure_cmd: ./config}
    prepend: {configopts: --libdir=lib threads shared}
    add:
      after_step:
        # It trusts the certificates that the system does.
        install: |
          cd %(installdir)s/ssl
          for folder in /etc/pki/tls /usr/lib/ssl /etc/ssl; do
            [ -d $folder/certs ] || continue
            [ -L certs ] || rmdir certs
            ln -sfn $folder/certs certs
            [ ! -e $folder/cert.pem ] || ln -sf $folder/cert.pem cert.pem
            break
          done
    check: {files: [bin/openssl, 'lib/lib{crypto,ssl}.{a,so}'], dirs: [include, include/openssl, ssl, ssl/certs]}
  - check: {dirs: ["lib/engines-{{'3' if at_least(version, '3') else '1.1'}}"]}
