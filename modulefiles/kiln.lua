-- kiln's own module, as kiln.tcl is. Lmod prefers this one, and cannot read Tcl from a path with a space.
local root = myFileName():gsub("/share/kiln/modules/kiln/[^/]*$", "")

help("kiln builds, tests and validates software on HPC clusters. See `man kiln`.")
whatis("Description: Builds, tests and validates software on HPC clusters")

prepend_path("PATH", root .. "/bin")
prepend_path("MANPATH", root .. "/share/man")
prepend_path("XDG_DATA_DIRS", root .. "/share")
