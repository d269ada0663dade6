extends: IntelOneAPI
untried: true
rules:
  - let:
      home: "'compiler/latest' if at_least(version, '2024') else 'compiler/latest/linux'"
      classic: "[] if at_least(version, '2025') else ['ifort'] if at_least(version, '2024') else ['icc', 'icpc', 'ifort']"
      libraries: "[home + '/lib', home + '/lib/x64', home + '/compiler/lib/intel64_lin', 'tbb/latest/lib/intel64/gcc4.8']"
    add:
      modextrapaths:
        PATH: ['{{home}}/bin', '{{home}}/bin/intel64']
        LD_LIBRARY_PATH: '{{libraries}}'
        LIBRARY_PATH: '{{libraries}}'
        CPATH: [tbb/latest/include]
        MANPATH: [compiler/latest/documentation/en/man/common, compiler/latest/share/man]
        OCL_ICD_FILENAMES: ['{{home}}/lib/x64/libintelocl.so', '{{home}}/lib/libintelocl.so']
        TBBROOT: [tbb/latest]
    check:
      files: ['{{home}}/bin/{dpcpp,icpx,icx,ifx}']
      dirs: ['{{home}}']
      commands: ['echo "int main(void) { return 0; }" | icx -xc - -o c && ./c']
  - for: tool in classic if not at_least(version, '2024') else []
    check: {files: ['{{home}}/bin/intel64/{{tool}}']}
  - for: tool in ['dpcpp', 'icpx', 'icx', 'ifx'] + classic
    check: {commands: ['{{tool}} --version']}
