-- Written by kiln. `kiln build --module-only` writes it again.
help("")

whatis("Description: ")
whatis("Version: 1.0")



conflict("greet")



prepend_path("CMAKE_PREFIX_PATH", "/srv/apps/software/greet/1.0")
prepend_path("PATH", "/srv/apps/software/greet/1.0/bin")

setenv("EBROOTGREET", "/srv/apps/software/greet/1.0")
setenv("EBVERSIONGREET", "1.0")





