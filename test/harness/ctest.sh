# shellcheck shell=bash disable=SC2154 # Shares variables with tools/provision.
# Builds a selection of tests and runs it. See Selection.cmake for the options.

# shellcheck source=tools/provision/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/provision/common.sh"
# shellcheck source=tools/provision/environments.sh
source "$repo/tools/provision/environments.sh"
# shellcheck source=tools/provision/build.sh
source "$repo/tools/provision/build.sh"

ctest_options=(--output-on-failure --no-tests=error --parallel "$jobs")

# build_tests TREE LIBTORCH [CMAKE_OPTION...]. No earlier selection stays in force.
build_tests() {
  say "building for $2 in $1"
  configure "$1" "$2" ON -U 'COMPAT_*' "${@:3}"
  ! grep -A 2 'tests are left out' "$1/configure.log" >&2 || exit 1
  build_targets "$1" selected_tests
}

# copy_checkout FOLDER copies the files that git does not ignore.
copy_checkout() {
  mkdir -p "$1"
  (cd "$repo" && git ls-files -z --cached --others --exclude-standard |
    tar --null --files-from - --ignore-failed-read -cf -) | tar -xf - -C "$1"
}

# ctest does not say why GoogleTest skipped a case, nor that pytest skipped any.
list_skips() {
  awk '/^[0-9]+\/[0-9]+ Test: / { test = $3 }
    previous ~ /: Skipped$/ {
      if (sub(/^The archive is missing: /, "")) print "Missing for " test ": " $0
      else print "Skipped in " test ": " $0
    }
    sub(/^SKIPPED \[[0-9]+\] (.*\/test\/)?/, "") { print "Skipped in " test ": " $0 }
    { previous = $0 }' "$1" | sort
}

# run_ctest FOLDER [CTEST_OPTION...] fails also if every test was skipped.
run_ctest() {
  local status=0 log=$1/ctest.log
  : >"$1/summary.txt"
  (cd "$1" && ctest "${ctest_options[@]}" "${@:2}") | tee "$log" || status=1
  cat "$1/summary.txt"
  grep -q ' Test  *#.* sec$' "$log" || return "$status" # It only listed the tests.
  list_skips "$1/Testing/Temporary/LastTest.log"
  ((status)) || grep -q ' Passed  *[0-9.]* sec$' "$log" || { say "no test ran." && status=1; }
  return "$status"
}
