# From Qt 5's "Qt for Linux/X11: Building from Source". It takes the open-source licence.
extends: ConfigureMake
untried: true
oldest: '5.15'
parameters:
  check_qtwebengine: {default: false, help: Fails if Qt WebEngine was not built}
  platform: {default: '', help: Qt's name for the compiler and system}
rules:
  - when: at_least(version, '6') or compiler != 'gcc'
    refuse: any Qt but 5 with GCC
  - default: {prefix_opt: '-prefix ', step_prelude: export NINJAFLAGS=-j%(parallel)s}
    add:
      configopts: >-
        -opensource -confirm-license -release -platform {{platform or ('linux-g++-64' if arch == 'x86_64' else 'linux-g++')}}
        QMAKE_CC="$CC" QMAKE_CXX="$CXX" QMAKE_CFLAGS+="$CFLAGS" QMAKE_CXXFLAGS+="$CXXFLAGS" QMAKE_LFLAGS+="$LDFLAGS"
    prepend: {prebuildopts: 'LD_LIBRARY_PATH=%(start_dir)s/qtbase/lib:$LD_LIBRARY_PATH'}
    check: {files: ['bin/{moc,qmake,xmlpatterns}', lib/libQt5Core.so], dirs: [include, plugins]}
  - when: check_qtwebengine
    check: {files: ['lib/libQt5WebEngine{,Core}.so']}
