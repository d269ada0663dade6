name: greet
version: '1.0'
easyblock: Tarball
sources: [{path: greet-src}]
patches: [[there.patch, 1]]
