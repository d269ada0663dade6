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

# Looks at the arguments after the first, which says whether they are for a "compiler" or a "linker".
inputs=0 new_tags=0 files_read=0 previous=''
scan() {
  local whose=$1 word words
  shift
  for word; do
    [[ $word == -Xlinker ]] && continue
    [[ $previous == -L || $previous == --library-path ]] && consider "$word"
    previous=$word
    case $word in
      -c | -E | -S | -M | -MM | -fsyntax-only | c-header | c++-header)
        [[ $whose == compiler ]] && exec "$real" "${given[@]}"
        ;;
      -r | --relocatable | -static-pie) exec "$real" "${given[@]}" ;;
      -L?*) consider "${word#-L}" ;;
      --library-path=*) consider "${word#*=}" ;;
      --enable-new-dtags) new_tags=1 ;;
      -Wl,*)
        IFS=, read -ra words <<<"${word#-Wl,}"
        scan linker "${words[@]}"
        ;;
      @*)
        # A response file, which xargs splits as a compiler does. A pipe could be read only once.
        if [[ -f ${word#@} ]] && ((++files_read < 64)); then
          mapfile -d '' words < <(command -p xargs -r printf '%s\0' <"${word#@}" 2>/dev/null)
          scan "$whose" "${words[@]}"
        else
          inputs=1
        fi
        ;;
      -*) ;;
      *) inputs=1 ;;
    esac
  done
}

given=("$@")
if [[ $linker ]]; then scan compiler "$@"; else scan linker "$@"; fi
((inputs)) || exec "$real" "$@" # a question, like --version

IFS=: read -ra searched <<<"${LIBRARY_PATH-}"
for folder in "${searched[@]}"; do consider "$folder"; done
((new_tags)) && given+=("$linker--disable-new-dtags") # the last word on that counts
exec "$real" "$linker--disable-new-dtags" "${folders[@]/#/$linker-rpath=}" "${given[@]}"
