# EasyBuild's recipes for PyTorch, over kiln's own easyblock of that name.
extends: PyTorch
revision: 1
untried: true
oldest: '1.12'
parameters:
  excluded_tests: {type: mapping, help: 'Files of its test suite to leave out, by architecture; the key '''' is for all'}
  max_failed_tests: {default: 10, judges_tests: true, help: How many cases of the suite may fail}
  buildcmd: {default: '%(python)s setup.py build', help: It can have no other value}
rules:
  - when: buildcmd != '%(python)s setup.py build'
    refuse: the parameter 'buildcmd'
  - let:
      family: "{'aarch64': 'AArch64', 'ppc64le': 'POWER'}.get(arch, arch)"
      excluded: "[test for key, tests in excluded_tests.items() if key in ['', family] for test in tests]"
    template: {excluded_tests: "{{'--exclude' if excluded else ''}} {{excluded}}"}
  - for: software, library in [('protobuf', 'protobuf'), ('pybind11', 'pybind11'), ('Eigen', 'eigen')]
    when: software in deps
    add: {system_libraries: ['{{library}}']}
  # Left to itself, it takes whatever the build node has.
  - for: >-
      software, option, known in
      [('gflags', 'GFLAGS', True), ('glog', 'GLOG', True), ('cuSPARSELt', 'CUSPARSELT', at_least(version, '2.1')),
      ('cuDSS', 'CUDSS', at_least(version, '2.5')), ('UCC', 'UCC', True), ('UCC', 'SYSTEM_UCC', True),
      ('FFmpeg', 'FFMPEG', not at_least(version, '2.4')), ('Eigen', 'SYSTEM_EIGEN_INSTALL', True)]
    when: known
    prepend: {custom_opts: ["USE_{{option}}={{1 if software in deps else 0}}"]}
  - add:
      modextrapaths:
        CMAKE_PREFIX_PATH: [lib/python*/site-packages/torch]
        LD_LIBRARY_PATH: [lib/python*/site-packages/torch/lib]
        LIBRARY_PATH: [lib/python*/site-packages/torch/lib]
  # They may edit what CMake reads, which the build step runs too.
  - when: prebuildopts
    add: {instead_of_step: {configure: []}}
  # A case counts if it failed in every try. A suite that crashes leaves no report, and fails the step.
  - when: runtest
    default: {testinstall: true}
    prepend:
      custom_opts: [BUILD_TEST=1]
      pretestopts: set -o pipefail; export SANDCASTLE=1 SKIP_TEST_BOTTLENECK=1 CI=1; (
    add:
      testopts: ) 2>&1 | tee suite.log || %(python)s %(builddir)s/count_failures.py
      before_step:
        test: |
          cat >%(builddir)s/count_failures.py <<'PYTHON'
          import pathlib, re, sys, xml.etree.ElementTree as xml
          passed, failed = set(), set()
          for report in pathlib.Path("test/test-reports").rglob("*.xml"):
              for case in xml.parse(report).iter("testcase"):
                  bad = case.find("failure") is not None or case.find("error") is not None
                  (failed if bad else passed).add((report.parent.name, case.get("classname"), case.get("name")))
          failed -= passed
          named = re.findall(r"^(\S+)(?: \d+/\d+)? failed!", open("suite.log", errors="replace").read(), re.M)
          crashed = {suite.replace("/", ".") for suite in named} - {case[0] for case in failed}
          print(len(failed), "cases failed; suites that failed with no such case:", sorted(crashed))
          sys.exit(not failed or bool(crashed) or len(failed) > {{max_failed_tests}})
          PYTHON
