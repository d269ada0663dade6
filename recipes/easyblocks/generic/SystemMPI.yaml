# A module for the system's Open MPI.
extends: Adopt
revision: 1
rules:
  - when: name != 'OpenMPI'
    refuse: any MPI of the system but Open MPI
  - default:
      adopt_command: |
        about() { ompi_info --parsable | sed -n "s/^$1://p" | grep .; }
        found=$(about ompi:version:full) && prefix=$(about path:prefix) || exit
        case %(version)s in system | "$found") ;; *) echo "The system's Open MPI is $found" >&2; exit 1 ;; esac
        printf '{"version": "%s", "vars": {"EBROOTOPENMPI": "%s"} }' "$found" "$prefix"
    check: {commands: [mpicc --version]}
