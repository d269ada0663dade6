-- Written by kiln. `kiln build --module-only` writes it again.
help("")

whatis("Description: ")
whatis("Version: 0.3.27")



conflict("OpenBLAS")
depends_on("greet/1.0")


prepend_path("CMAKE_PREFIX_PATH", "/srv/apps/software/OpenBLAS/0.3.27")

setenv("EBROOTOPENBLAS", "/srv/apps/software/OpenBLAS/0.3.27")
setenv("EBVERSIONOPENBLAS", "0.3.27")





