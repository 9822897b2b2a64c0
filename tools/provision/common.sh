# shellcheck shell=bash
# What every tool script needs: the checkout, the cache, and how to speak.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${LIBTORCH_COMPAT_CACHE:-$HOME/.cache/libtorch-compat}
[[ $cache == /* ]] || cache=$PWD/$cache
export LIBTORCH_COMPAT_CACHE=$cache

# Progress goes to stderr, since callers capture stdout. The command has the
# scripts that it starts speak in its name.
say() {
  printf '%s: %s\n' "${LIBTORCH_COMPAT_SPEAKER:-${0##*/}}" "$*" >&2
}

die() {
  say "$*"
  exit 1
}

die_of_usage() {
  say "$* Try --help."
  exit 2
}

# Prints the comment at the top of the running script.
print_help() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

have() {
  command -v "$1" >/dev/null
}

# at_least FOUND WANTED compares two dotted versions.
at_least() {
  [[ -n $1 ]] && printf '%s\n' "$2" "$1" | sort -C -V
}

# lock FOLDER WORK makes the folder, and waits until no other process does that
# work there. The lock lasts until this script and all that it started have ended.
lock() {
  local held
  { mkdir -p "$1" && exec {held}>"$1/.lock"; } 2>/dev/null ||
    die "cannot write to $cache. Set LIBTORCH_COMPAT_CACHE to another folder."
  flock -n "$held" || { say "waiting for another $2" && flock "$held"; }
}

setup_env() {
  "$repo/tools/setup-env" "$1"
}

# folder_of OPTION VALUE prints the absolute path of an option's folder.
folder_of() {
  [[ -d ${2:-} ]] || die_of_usage "$1 needs a folder${2:+, and $2 is none}."
  realpath "$2"
}
