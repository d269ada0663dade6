extends: Bundle
part_easyblock: JuliaPackage
parameters:
  download_pkg_deps: {default: false, help: Lets Julia download the packages that the recipe does not list}
rules:
  - let: {environment: "'environments/v' + '.'.join(deps.get('Julia', '').split('.')[:2])"}
    default:
      exts_default_options:
        download_pkg_deps: '{{download_pkg_deps}}'
        sources: [{download_filename: 'v%(version)s.tar.gz', filename: '%(name)s-%(version)s.tar.gz'}]
    add:
      modextrapaths:
        JULIA_DEPOT_PATH: {paths: [''], prepend: false}
        JULIA_LOAD_PATH: {paths: ['{{environment}}/Project.toml'], prepend: false}
    check: {dirs: [packages]}
