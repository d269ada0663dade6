extends: Binary
untried: true
rules:
  - add: {modextrapaths: {CLASSPATH: ['*.jar']}}
