# From "R Installation and Administration", on add-on packages.
extends: Script
builds_extensions: true
parameters:
  exts_subdir: {default: '', help: The folder of the install that is the library}
rules:
  - let: {library: "'%(installdir)s/' + exts_subdir"}
    default:
      exts_filter: ['R -q --no-save', 'library(%(ext_name)s)']
    add:
      instead_of_step:
        install: |
          mkdir -p {{library}}
          export R_LIBS={{library}}${R_LIBS:+:$R_LIBS} MAKEFLAGS=-j%(parallel)s
          %(preopts)s R CMD INSTALL . --library={{library}} --no-clean-on-error %(opts)s
  - when: configopts
    prepend: {installopts: '--configure-args="{{configopts}}"'}
  - when: role != 'extension'
    add: {modextrapaths: {R_LIBS_SITE: ['{{exts_subdir}}']}}
    check: {dirs: ["{{exts_subdir + '/' if exts_subdir else ''}}{{options.get('modulename') or name}}"]}
