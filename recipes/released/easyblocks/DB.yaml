# From Berkeley DB's "Building for UNIX/POSIX".
extends: ConfigureMake
untried: true
oldest: '18'
rules:
  - default: {start_dir: build_unix, configure_cmd: ../dist/configure}
    check: {files: [bin/db_dump, include/db.h, 'lib/libdb.{a,so}']}
