extends: Binary
revision: 1
rules:
  - add: {modextrapaths: {CLASSPATH: ['*.jar']}}
