# Links to the system's OpenSSL, which gets its security updates, if that is of this series and new enough.
# Otherwise the component is built.
extends: Bundle
oldest: '1.1'
parameters:
  wrap_system_openssl: {default: true, help: False always builds the component}
  minimum_openssl_version: {default: '', help: The oldest version of the system's that will do}
rules:
  - prepend:
      default_component_specs: {step_prelude: "[ ! -L %(installdir)s/include/openssl ] || exit 0\n"}
    check:
      files: [bin/openssl, 'lib/lib{crypto,ssl}.so', 'lib/pkgconfig/{libcrypto,libssl,openssl}.pc', include/openssl/ssl.h]
      commands:
        - openssl version | grep -F 'OpenSSL %(version)s.'
        - >-
          printf '#include <openssl/ssl.h>\nint main(void) { return !OPENSSL_init_ssl(0, 0); }' |
          cc -xc - -o ssl -lssl -lcrypto && ./ssl
  - when: wrap_system_openssl
    add:
      instead_of_step:
        install: |
          include() { echo "#include <openssl/opensslv.h>"; }
          found=$({ include; echo OPENSSL_VERSION_TEXT; } | cc -E -P - | tail -n 1 | tr -d '"' | tr -s ' ' | cut -d ' ' -f 2)
          case $found in %(version)s.*) ;; *) echo "The system has no headers of OpenSSL %(version)s"; exit 0 ;; esac
          if ! printf '%s\n' '{{minimum_openssl_version}}' "$found" | sort -V -C; then echo "$found is too old"; exit 0; fi
          program=$(PATH=/usr/bin:/bin command -v openssl) || { echo "The system has no openssl program"; exit 0; }
          mkdir -p %(installdir)s/bin %(installdir)s/include %(installdir)s/lib/pkgconfig
          cd %(installdir)s
          ln -sf "$program" bin/openssl
          for name in crypto ssl; do
            library=$(realpath -e "$(cc -print-file-name=lib$name.so)")
            ln -sf "$library" lib/lib$name.so
            ln -sf "$library" "lib/$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')"
          done
          describe() {
            printf 'prefix=%s\nName: %s\nDescription: OpenSSL\nVersion: %s\n' "$PWD" $1 "$found"
            printf 'Cflags: -I${prefix}/include\nLibs: -L${prefix}/lib %s\n' "$2"
          }
          describe libcrypto -lcrypto >lib/pkgconfig/libcrypto.pc
          describe libssl -lssl >lib/pkgconfig/libssl.pc
          describe openssl '-lssl -lcrypto' >lib/pkgconfig/openssl.pc
          ln -sfn "$(dirname "$(include | cc -M -xc - | grep -o '/[^ ]*/opensslv\.h')")" include/openssl
