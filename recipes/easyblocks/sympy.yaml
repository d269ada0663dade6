extends: PythonPackage
revision: 1
untried: true
oldest: '1.7'
rules:
  - default: {runtest: '%(python)s setup.py test'}
