# From OpenCV's "Configuration options reference".
extends: CMakeMake
untried: true
oldest: '4.6'
parameters:
  cpu_dispatch: {default: NONE, help: The instruction sets to choose among when it runs}
rules:
  - prepend:
      configopts: >-
        -DCPU_BASELINE=DETECT -DCPU_DISPATCH={{cpu_dispatch}} -DWITH_CUDA={{'ON' if 'CUDA' in deps else 'OFF'}}
        -DWITH_GTK={{'ON' if 'GTK3' in deps or 'GTK2' in deps else 'OFF'}}
        -DBUILD_PROTOBUF={{'OFF' if 'protobuf' in deps else 'ON'}}
    add: {modextrapaths: {CPATH: [include/opencv4], CLASSPATH: ['share/java/opencv4/*.jar']}}
    check: {files: ['bin/opencv_{annotation,interactive-calibration,version,visualisation}', lib/libopencv_core.so]}
  - check: {dirs: [include]}
  - when: "'CUDA' in deps"
    prepend: {configopts: "-DCUDA_ARCH_BIN='%(cuda_cc_space_sep)s'"}
  - for: >-
      software, variable, library in
      [('JasPer', 'JASPER', 'jasper'), ('libjpeg-turbo', 'JPEG', 'jpeg'), ('libpng', 'PNG', 'png'),
      ('LibTIFF', 'TIFF', 'tiff'), ('libwebp', 'WEBP', 'webp'), ('zlib', 'ZLIB', 'z')]
    when: software in deps
    prepend:
      configopts: >-
        -DBUILD_{{variable}}=OFF -D{{variable}}_INCLUDE_DIR={{root(software)}}/include
        -D{{variable}}_LIBRARY={{root(software)}}/lib/lib{{library}}.so
  - when: "'OpenEXR' in deps"
    prepend: {configopts: "-DOPENEXR_ROOT={{root('OpenEXR')}}"}
  # It does not know FlexiBLAS, and would go without LAPACK.
  - when: maths == 'FlexiBLAS'
    prepend:
      configopts: >-
        -DLAPACK_IMPL=flexiblas -DLAPACK_LIBRARIES="{{root(maths)}}/lib/libflexiblas.so;-lm;-ldl"
        -DLAPACK_INCLUDE_DIR={{root(maths)}}/include/flexiblas -DLAPACK_CBLAS_H=cblas.h -DLAPACK_LAPACKE_H=lapacke.h
  - when: "'Python' in deps"
    prepend:
      configopts: >-
        -DPYTHON3_EXECUTABLE={{root('Python')}}/bin/python -DPYTHON2_EXECUTABLE=
        -DOPENCV_PYTHON_INSTALL_PATH=%(installdir)s/lib/python%(pyshortver)s/site-packages
    check: {commands: [python -c 'import cv2']}
