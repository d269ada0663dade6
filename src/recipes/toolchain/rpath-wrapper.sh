#!/bin/bash
# The body of the scripts that stand in for compilers and linkers during a build with RPATH. Each sets:
#   real    the program itself
#   linker  "-Wl," for a compiler, and nothing for ld
#   always  folders for every RPATH
#   skipped the start of folders that are gone after the build
# Every other library folder that a link uses joins the RPATH, but for the system's own and CUDA's stubs.
# shellcheck disable=SC2154

folders=("${always[@]}")
consider() {
  local known
  [[ $1 == /* && $1 != "$skipped"* && -d $1 ]] || return 0
  [[ $1 =~ ^/(usr/(local/)?)?lib(32|64)?(/|$) || $1 =~ /stubs(/lib(64)?)?/?$ ]] && return 0
  for known in "${folders[@]}"; do [[ $known == "$1" || $known -ef $1 ]] && return 0; done
  folders+=("$1")
}

arguments=() previous='' inputs=0
for argument in "$@"; do
  case $argument in
    -c | -E | -S | -M | -MM | -fsyntax-only | c-header | c++-header) [[ $linker ]] && exec "$real" "$@" ;;
    -r | --relocatable | -static-pie) exec "$real" "$@" ;;
    -L?*) consider "${argument#-L}" ;;
    *--enable-new-dtags*) argument=${argument//--enable-new-dtags/--disable-new-dtags} ;;
    -*) ;;
    *) inputs=1 ;;
  esac
  [[ $previous == -L ]] && consider "$argument"
  arguments+=("$argument")
  previous=$argument
done
((inputs)) || exec "$real" "$@" # a question, like --version

IFS=: read -ra searched <<<"${LIBRARY_PATH-}"
for folder in "${searched[@]}"; do consider "$folder"; done
exec "$real" "$linker--disable-new-dtags" "${folders[@]/#/$linker-rpath=}" "${arguments[@]}"
