#%Module
# kiln's own module, for Environment Modules. It is installed as share/kiln/modules/kiln/VERSION, and
# finds the install from there, so that the install can be moved.
set root [file normalize [file join [file dirname $ModulesCurrentModulefile] .. .. .. ..]]

proc ModulesHelp { } {
    puts stderr "kiln builds, tests and validates software on HPC clusters. See `man kiln`."
}
module-whatis "Description: Builds, tests and validates software on HPC clusters"

conflict kiln
prepend-path PATH $root/bin
prepend-path MANPATH $root/share/man
# bash-completion looks there.
prepend-path XDG_DATA_DIRS $root/share
