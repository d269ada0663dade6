# From the manual of Pkg, on depots and `develop`. The install is a depot with one environment.
extends: Script
builds_extensions: true
parameters:
  download_pkg_deps: {default: false, help: Lets Julia download the packages that the recipe does not list}
rules:
  - when: "'Julia' not in deps"
    refuse: a package for Julia that does not depend on Julia
  - let: {environment: "'environments/v' + '.'.join(deps.get('Julia', '').split('.')[:2])"}
    default: {exts_filter: ["julia -e 'using %(ext_name)s'", '']}
    add:
      instead_of_step:
        install: |
          mkdir -p %(installdir)s/packages && rm -rf %(installdir)s/packages/%(name)s
          cp -r . %(installdir)s/packages/%(name)s
          export JULIA_DEPOT_PATH=%(installdir)s:$JULIA_DEPOT_PATH JULIA_NUM_PRECOMPILE_TASKS=%(parallel)s
          cat >%(builddir)s/install.jl <<'JULIA'
          using Pkg
          Pkg.offline({{'false' if download_pkg_deps else 'true'}})
          Pkg.activate(joinpath(DEPOT_PATH[1], "{{environment}}"))
          folders = filter(isdir, joinpath.(DEPOT_PATH, "packages"))
          sources = [one for folder in folders for one in readdir(folder, join=true) if isfile(one, "Project.toml")]
          Pkg.develop([PackageSpec(path=one) for one in unique(basename, sources)])
          Pkg.build(ARGS[1])
          Pkg.precompile()
          JULIA
          %(preopts)s julia --startup-file=no %(builddir)s/install.jl %(name)s %(opts)s
    check: {dirs: ['packages/%(name)s']}
  # Where it finds no registry, Pkg downloads one.
  - when: not download_pkg_deps
    add:
      before_step:
        install: |
          mkdir -p %(installdir)s/registries/None
          printf 'name = "None"\nuuid = "00000000-0000-0000-0000-000000000001"\n[packages]\n' \
            >%(installdir)s/registries/None/Registry.toml
  # Users must get the real one, and a newer one than this.
  - add: {after_step: {install: rm -rf %(installdir)s/registries}}
  - when: role != 'extension'
    add:
      modextrapaths:
        JULIA_DEPOT_PATH: {paths: [''], prepend: false}
        JULIA_LOAD_PATH: {paths: ['{{environment}}/Project.toml'], prepend: false}
