# From Lua's readme.html.
extends: ConfigureMake
revision: 1
oldest: '5.4'
rules:
  - default: {runtest: test, modextravars: {LUA_DIR: '%(installdir)s'}}
    prepend:
      buildopts: linux CC="$CC" MYCFLAGS="-DLUA_COMPAT_5_1 -DLUA_COMPAT_5_2 $CFLAGS"
      installopts: INSTALL_TOP=%(installdir)s
    add:
      instead_of_step:
        configure: '%(preopts)s sed -i "s|/usr/local/|%(installdir)s/|" src/luaconf.h'
    check: {files: [bin/lua], commands: ["lua -e 'io.write(package.path)' | grep -F %(installdir)s"]}
