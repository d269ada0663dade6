# What `cmake --install` and `cpack` deliver. kiln finds libexec/ and share/ from its binary, so the names are fixed.

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(TARGET kiln POST_BUILD
                   COMMAND kiln generate man --output ${generated}/kiln.1
                   COMMAND kiln generate completion --output ${generated}/kiln
                   COMMAND kiln generate schema --output ${generated}/recipe.schema.json)

install(TARGETS kiln DESTINATION bin)
install(TARGETS kiln-keeper kiln-launcher kiln-waiter DESTINATION libexec/kiln)
install(FILES src/recipes/toolchain/rpath-wrapper.sh DESTINATION libexec/kiln)
install(DIRECTORY recipes modulefiles DESTINATION share/kiln PATTERN __pycache__ EXCLUDE PATTERN kiln.* EXCLUDE)
install(FILES modulefiles/kiln.lua DESTINATION share/kiln/modules/kiln RENAME ${PROJECT_VERSION}.lua)
install(FILES modulefiles/kiln.tcl DESTINATION share/kiln/modules/kiln RENAME ${PROJECT_VERSION})
install(FILES ${generated}/recipe.schema.json DESTINATION share/kiln)
install(FILES ${generated}/kiln.1 DESTINATION share/man/man1)
install(FILES ${generated}/kiln DESTINATION share/bash-completion/completions)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/kiln)
install(DIRECTORY docs DESTINATION share/doc/kiln)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kiln authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded or run, not linked, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, libarchive13, patch")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lmod | environment-modules, g++, make, cmake, git, libibverbs1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "python3-torch, libtorch-dev, libgloo-dev, libibverbs-dev, python3-pip, python3-setuptools, python3-wheel")

# For `cpack -G RPM`. rpmbuild finds what is linked. These are loaded or run, and are named by file, since RHEL has
# two packages of libcurl.
set(CPACK_RPM_PACKAGE_REQUIRES "libcurl.so.4()(64bit), libarchive.so.13()(64bit), bash, patch")
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE_DIST ON)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
set(CPACK_RPM_PACKAGE_DESCRIPTION "${PROJECT_DESCRIPTION}.")
# Other packages own these folders. CPack itself leaves out /usr, /usr/bin and /usr/share.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/libexec /usr/share/doc /usr/share/man /usr/share/man/man1 /usr/share/bash-completion
    /usr/share/bash-completion/completions)
# Recipes are data: rpmbuild must not compile their Python, rewrite their first lines or require their interpreters.
# The launcher is no library for others, and /usr/lib/.build-id is not kiln's.
set(CPACK_RPM_SPEC_MORE_DEFINE "%global __os_install_post %{nil}
%global __requires_exclude_from ^/usr/share/
%global __provides_exclude_from ^/usr/(share|libexec)/
%global _build_id_links none")
include(CPack)
