# From Mesa's "Compilation and Installation Using Meson". Nodes draw in software.
extends: MesonNinja
revision: 1
untried: true
oldest: '22'
rules:
  - when: "'-Dgallium-drivers' not in configopts"
    add: {configopts: "-Dgallium-drivers={{'llvmpipe' if at_least(version, '24.2') else 'swrast'}}"}
  - add:
      after_step:
        install: mkdir -p %(installdir)s/include/GL && cp -r include/GL/internal %(installdir)s/include/GL
      modextrapaths:
        __EGL_VENDOR_LIBRARY_DIRS: [share/glvnd/egl_vendor.d]
        VK_ADD_DRIVER_FILES: [share/vulkan/icd.d]
        VK_ADD_LAYER_PATH: [share/vulkan/explicit_layer.d]
    check: {files: [include/EGL/eglmesaext.h, include/GL/internal/dri_interface.h], dirs: [include/GL/internal]}
  - check: {files: ["include/EGL/{{'eglext_angle' if at_least(version, '22.3') else 'eglextchromium'}}.h"]}
  - when: "'-Dosmesa=true' in configopts"
    check: {files: [include/GL/osmesa.h, lib/libOSMesa.so]}
