# From PyZMQ's "Building pyzmq".
extends: PythonPackage
revision: 1
untried: true
oldest: '22'
rules:
  - default: {options: {modulename: zmq}}
  - when: "'ZeroMQ' in deps"
    prepend: {step_prelude: "export ZMQ_PREFIX={{root('ZeroMQ')}}\n"}
