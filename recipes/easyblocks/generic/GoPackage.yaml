# `go install` downloads the modules that the source does not hold.
extends: Script
revision: 1
parameters:
  modulename: {default: '', help: The module's name where the source has no go.mod}
  forced_deps: {default: [], help: 'For such a source, `[module, version]` pairs to pin'}
rules:
  - default: {step_prelude: 'export GOPATH=%(builddir)s/go GOBIN=%(installdir)s/bin GOFLAGS=-modcacherw'}
    add:
      instead_of_step:
        install: '%(preopts)s go install -p %(parallel)s -x %(opts)s'
    check: {files: ['bin/%(namelower)s'], commands: ['%(namelower)s --help']}
  - when: modulename
    add:
      instead_of_step:
        configure: |
          [ ! -e go.mod ] || exit 0
          go mod init {{modulename}}
          for module in {{['@'.join(pair) for pair in forced_deps]}}; do go get "$module"; done
          go mod tidy
