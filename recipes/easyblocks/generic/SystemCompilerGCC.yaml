extends: SystemCompiler
rules: []
