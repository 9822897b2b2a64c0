# shellcheck shell=bash disable=SC2034,SC2154 # Shares variables with common.sh and its callers.
# Configures and builds the project, with conda-forge's packages for whatever
# the system lacks. Source common.sh first.

default_runtime=1.7
generator=Ninja
# A prefix with the header libraries, where nothing may be fetched.
dependencies=''
fallback_for_1x=compiler
jobs=${LIBTORCH_COMPAT_JOBS:-$(nproc)}

digest() {
  sha256sum <<<"$1" | cut -c 1-12
}

# build_tree NAME: where this checkout builds. A tree is tied to its sources'
# path, and several checkouts may share the cache.
build_tree() {
  echo "$cache/builds/$(digest "$repo")/$1"
}

# libtorch_of RELEASE installs that runtime and prints its LibTorch folder.
libtorch_of() {
  local prefix
  prefix=$(setup_env "torch-$1") || return
  local found=("$prefix"/lib/python*/site-packages/torch)
  realpath "${found[0]}"
}

# Puts a recent CMake and Ninja on PATH.
provide_cmake() {
  if { [[ $generator == Ninja ]] && ! have ninja; } || ! have cmake ||
    ! at_least "$(cmake --version | awk 'NR == 1 {print $3}')" 3.18; then
    local prefix
    prefix=$(setup_env cmake) || exit
    PATH=$prefix/bin:$PATH
  fi
}

compiles() {
  "$CXX" -std=c++14 -fsyntax-only -x c++ - <<<"$1" 2>/dev/null
}

# release_of LIBTORCH prints its release, such as 1.7, if it names one.
release_of() {
  sed -n 's/^set(PACKAGE_VERSION "\([0-9]*\.[0-9]*\).*/\1/p' /dev/null \
    "$1"/{share,lib,lib/*-linux-gnu}/cmake/Torch/TorchConfigVersion.cmake 2>/dev/null | head -n 1 || true
}

# provide_compiler LIBTORCH sets CXX to a compiler that is new enough for its headers.
provide_compiler() {
  local release least=7 fallback=$fallback_for_1x prefix
  release=$(release_of "$1")
  ! at_least "${release:-1.6}" 2.0 || least=9 fallback=gcc12
  ! at_least "${release:-1.6}" 2.12 || least=11
  export CXX=${CXX:-c++}
  if ! compiles "#include <string>
      static_assert(_GLIBCXX_RELEASE >= $least, \"\");"; then
    prefix=$(setup_env "$fallback") || exit
    CXX=$prefix/bin/$(uname -m)-conda-linux-gnu-g++
  fi
}

# forget_toolchain_folder TREE: conda's compiler would put its own folder into
# the search path of all that it links.
forget_toolchain_folder() {
  [[ $CXX == *-conda*-linux-gnu-* ]] || return 0
  mkdir -p "$1"
  printf '*link_libgcc:\n%%D\n\n' >"$1/link.specs"
  export LDFLAGS="-specs=\"$1/link.specs\""
}

# Prints a prefix with CLI11 and nlohmann_json, unless the compiler has them.
provide_headers() {
  compiles '#include <CLI/Version.hpp>
    #include <nlohmann/json.hpp>
    static_assert(CLI11_VERSION_MAJOR >= 2 && NLOHMANN_JSON_VERSION_MINOR >= 9, "");' || setup_env headers
}

# configure TREE LIBTORCH TESTING [CMAKE_OPTION...]
configure() {
  local tree=$1 search=$2 testing=$3 options=()
  provide_cmake
  provide_compiler "$2"
  search+=";${dependencies:-$(provide_headers)}" || exit
  # GTEST_SKIP came with 1.10. Older Ubuntu packages hold only headers and source.
  [[ $testing == OFF || -n $dependencies ]] || compiles '#include <gtest/gtest.h>
    void f() { GTEST_SKIP(); }' || search+=";$(setup_env gtest)" || exit
  # With paths relative to the tree, all trees share the objects that need no LibTorch.
  ! have ccache || options+=("-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_BASEDIR=$tree;ccache")

  mkdir -p "$tree"
  if ! cmake -S "$repo" -B "$tree" -G "$generator" -DCMAKE_PREFIX_PATH="${search%;}" -DBUILD_TESTING="$testing" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON ${options[@]+"${options[@]}"} "${@:4}" >"$tree/configure.log" 2>&1; then
    cat "$tree/configure.log" >&2
    # What a failed run has cached would outlive the remedy.
    rm -f "$tree/CMakeCache.txt"
    die "configuring failed; the reason is above."
  fi
}

# build_targets TREE [TARGET...]
build_targets() {
  cmake --build "$1" -j "$jobs" ${2:+--target} "${@:2}" >&2 || die "the build failed; the reason is above."
}
