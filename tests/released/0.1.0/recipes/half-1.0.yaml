name: half
version: "1.0"
easyblock: MakeCp
sources: [{path: half-src}]
files_to_copy: [[[one.c], lib]]
