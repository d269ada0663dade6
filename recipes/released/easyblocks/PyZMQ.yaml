# From PyZMQ's "Building pyzmq".
extends: PythonPackage
untried: true
oldest: '22'
rules:
  - default: {options: {modulename: zmq}}
  - when: "'ZeroMQ' in deps"
    prepend: {step_prelude: "export ZMQ_PREFIX={{root('ZeroMQ')}}\n"}
