# A module for the system's GCC, on which a toolchain can stand.
extends: Adopt
rules:
  - when: name not in ['GCC', 'GCCcore']
    refuse: any compiler of the system but GCC
  - default:
      toolchainopts: {rpath: false}  # or `gcc` would be kiln's wrapper
      adopt_command: |
        found=$(gcc -dumpfullversion) && program=$(command -v gcc) || exit
        case %(version)s in system | "$found") ;; *) echo "The system's GCC is $found" >&2; exit 1 ;; esac
        printf '{"version": "%s", "vars": {"EBROOT{{name.upper()}}": "%s"} }' "$found" "${program%/bin/gcc}"
    check: {commands: ['echo "int main(void) { return 0; }" | gcc -xc - -o c && ./c']}
