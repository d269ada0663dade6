-- Written by kiln. `kiln build --module-only` writes it again.
help("Loads greet.\n\nHomepage: https://example.org")
whatis("Description: Loads greet.")
whatis("Version: 2.0")
whatis("Homepage: https://example.org")
whatis("Category: tools")

conflict("suite")
depends_on("greet/1.0")

prepend_path("CMAKE_PREFIX_PATH", "/srv/apps/software/suite/2.0")
setenv("EBROOTSUITE", "/srv/apps/software/suite/2.0")
setenv("EBVERSIONSUITE", "2.0")


