# shellcheck shell=bash disable=SC2034,SC2154 # Part of tools/run-tests, whose options it reads.
# The suite `gpu`, for a machine with a CUDA build of PyTorch and no network.
#
# Its bundle is this checkout with one more folder, `bundled`:
#   prefix/      CLI11 and nlohmann_json
#   googletest/  its source, since a packaged build may not have LibTorch's ABI
#   archives/    the reported models, which only PyTorch 1.9 can export
#   converted/   the conformance sample, converted for 1.6

largest_bundle_mb=60

make_bundle() {
  local output work headers tree size googletest=/usr/src/googletest
  [[ -d $(dirname "$1") && ! -d $1 ]] || die_of_usage "--make-bundle needs a file in a folder that exists."
  output=$(realpath "$1")
  [[ -d $googletest/googletest ]] || die "the bundle holds GoogleTest's source. Install Debian's googletest package."
  headers=$(setup_env headers)
  tree=$(build_tree torch-1.6)
  configure "$tree" "$(libtorch_of 1.6)" ON
  build_targets "$tree" convert_each
  work=$(mktemp -d)
  # shellcheck disable=SC2064 # The variables are gone by then.
  trap "rm -rf ${work@Q} ${output@Q}.new" EXIT
  local root=$work/libtorch-compat
  local bundled=$root/bundled

  copy_checkout "$root"
  mkdir -p "$bundled"/{prefix,googletest/googletest,archives,converted}
  (cd "$headers" && cp -r --parents include/{CLI,nlohmann} share/cmake/{CLI11,nlohmann_json} "$bundled/prefix")
  cp -r "$googletest"/googletest/{include,src} "$bundled/googletest/googletest"
  "$repo/test/exporters/export" '^1\.9/'
  (cd "$cache/archives" && "$repo/test/exporters/export" --list '^1\.9/' |
    xargs cp -r --parents --target-directory "$bundled/archives")
  say "converting the conformance sample for 1.6"
  PYTHONPATH=$repo/test/harness:$repo/test/conformance "$repo/tools/provision/in-env" tools \
    python "$repo/test/gpu/convert_sample.py" "$tree/lib/libtorch.so" "$bundled/converted"

  tar -czf "$output.new" -C "$work" libtorch-compat
  size=$(($(stat -c %s "$output.new") / 1000000))
  ((size < largest_bundle_mb)) || die "the bundle has $size MB, and must stay under $largest_bundle_mb."
  mv "$output.new" "$output"
  say "wrote $output ($size MB). On the other machine, run:"
  echo "tar -xzf $(printf %q "${output##*/}") && libtorch-compat/tools/run-tests gpu"
}

test_from_bundle() {
  local bundled=$repo/bundled root tree archives exporting
  [[ -d $bundled ]] || die "this suite runs from a bundle. Make one with: tools/run-tests gpu --make-bundle FILE"
  [[ $device == cpu || $device == cuda ]] || die_of_usage "--device needs cpu or cuda."
  root=$("$python" -c 'import torch.version; print(*torch.__path__)') ||
    die "$python has no PyTorch. Name another with --python."
  python=$("$python" -c 'import sys; print(sys.executable)')
  [[ $device == cpu ]] || "$python" -c 'import torch; raise SystemExit(not torch.cuda.is_available())' ||
    die "the PyTorch in $root finds no GPU. To rehearse without one, add --device cpu."
  have cmake || die "found no cmake."
  have ninja || generator='Unix Makefiles'
  dependencies=$bundled/prefix
  tree=$(build_tree "gpu-$(digest "$root")")
  archives=$tree/archives

  mkdir -p "$archives"
  ln -sfn "$bundled/archives/1.9" "$archives/1.9"
  say "exporting with the PyTorch in $root"
  HF_HUB_OFFLINE=1 CUDA_VISIBLE_DEVICES='' "$repo/test/exporters/export" --into "$archives" \
    --python "$python" "--$tier" ${only:+"$only"} >"$tree/export.log" 2>&1 &
  exporting=$!
  build_tests "$tree" "$root" "${selection[@]}" -DCOMPAT_SUITES='models;conformance' \
    -DCOMPAT_EXPORT=OFF -DCOMPAT_ARCHIVES="$archives" -DCOMPAT_GOOGLETEST_SOURCE="$bundled/googletest" \
    -DCOMPAT_CONVERTED="$bundled/converted" -DCOMPAT_CUDA_PYTHON="$python" -DCOMPAT_DEVICE="$device"
  wait "$exporting" || true # What could not be exported is reported as missing.

  # What the stock library does with a case is known only for the exporter that the case names.
  local status=0
  run_ctest "$tree" --exclude-regex '^Stock\.2' || status=1
  grep -h "^On $device: " "$tree/Testing/Temporary/LastTest.log" || true
  grep '^could not export ' "$tree/export.log" && say "the exporters' output is in $tree/export.log"
  ((status == 0)) || die "failed after $SECONDS s"
  say "passed in $SECONDS s"
}
