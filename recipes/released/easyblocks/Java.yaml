# A JDK as Adoptium packs it.
extends: Tarball
untried: true
oldest: '8'
rules:
  - template: {jdkarch: "{{'x64' if arch == 'x86_64' else arch}}"}
    # UCX would take the SIGSEGV that the JVM uses for null checks.
    default: {modextravars: {JAVA_HOME: '%(installdir)s', UCX_ERROR_SIGNALS: ''}}
    check: {files: ['bin/{java,javac}'], dirs: [lib], commands: [java -help, javac -help]}
