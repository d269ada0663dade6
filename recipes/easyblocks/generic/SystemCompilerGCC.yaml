extends: SystemCompiler
revision: 1
rules: []
