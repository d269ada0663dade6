name: app
version: '1.0'
easyblock: Bundle
dependencies: [OpenBLAS/0.3.27]
exts_defaultclass: Note
exts_default_options: {sources: [{path: greet-src}], modulename: false}
exts_list:
  - [one, '1']
