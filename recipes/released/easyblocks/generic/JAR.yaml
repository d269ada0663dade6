extends: Binary
rules:
  - add: {modextrapaths: {CLASSPATH: ['*.jar']}}
