name: greet
version: "1.0"
description: Says hello.
easyblock: Tarball
sources: [{path: greet-src}]
modextravars: {GREETING: hello}
tests: [{name: greets, run: greet}]
