-- Written by kiln. `kiln build --module-only` writes it again.
help("")

whatis("Description: ")
whatis("Version: 1.0")



conflict("app")
depends_on("OpenBLAS/0.3.27")


prepend_path("CMAKE_PREFIX_PATH", "/srv/apps/software/app/1.0")
prepend_path("PATH", "/srv/apps/software/app/1.0/bin")

setenv("EBEXTSLISTAPP", "one-1")
setenv("EBROOTAPP", "/srv/apps/software/app/1.0")
setenv("EBVERSIONAPP", "1.0")





