# shellcheck shell=bash disable=SC2034 # The scripts that source this read its variables.
# The packages of each environment.

releases=$(dirname "${BASH_SOURCE[0]}")/../../torch/csrc/jit/compat/tables/releases.txt
mapfile -t runtimes < <(awk '/^[0-9]/ {print $1}' "$releases")
environments=("${runtimes[@]/#/torch-}" tools linters benchmark cmake compiler gcc7 gcc12 headers gtest)

is_runtime() {
  [[ $1 != *' '* && " ${runtimes[*]} " == *" $1 "* ]]
}

# runtime_option VALUE prints the release that a --runtime option names.
runtime_option() {
  local release
  release=$(cut -d. -f1,2 <<<"${1:-}")
  is_runtime "$release" || die_of_usage "--runtime needs one of ${runtimes[*]}."
  echo "$release"
}

# add_test_packages RELEASE adds what the tests need beside that PyTorch.
add_test_packages() {
  ((${#wheels[@]} == 0)) || wheels+=(expecttest==0.3.0)
  case $1 in
    1.7) packages+=('torchvision=0.8.2=*cpu') ;;
    1.8) packages+=('torchvision=0.9.1=*cpu') ;;
    1.9)
      # From fvcore on: what Detectron2's Python files need in order to run here.
      packages+=('torchvision=0.10.1=py39*cpu'
        fvcore iopath omegaconf hydra-core black pycocotools cloudpickle
        pillow=9 numpy=1.23 setuptools=59)
      ;;
    1.10) packages+=('torchvision=0.11.3=cpu*') ;;
    1.11) packages+=('torchvision=0.12.0=cpu*') ;;
    1.12) packages+=('torchvision=0.13.0=cpu*') ;;
    1.13) packages+=('torchvision=0.14.1=cpu*') ;;
    2.0 | 2.1) packages+=(numpy=1) ;;
    2.7)
      packages+=('torchvision=0.22=cpu*' 'pytorch_scatter=2.1.2=cpu*' 'pytorch_cluster=1.6.3=py312*'
        'pytorch_sparse=0.6.18=py312*' pytorch_geometric=2.6.1)
      ;;
    2.10)
      packages+=(torchvision=0.25.0 'detectron2=0.6=cpu_py312*' timm=1.0.27 transformers=5.17.0)
      wheels=(torchao==0.16.0)
      ;;
    2.14) packages+=(numpy pip) wheels=(expecttest==0.3.0 silero-vad==6.3) ;;
  esac
}

# Sets `packages` (conda-forge: NAME[=VERSION[=BUILD]]), `wheels` (PyPI:
# NAME==VERSION) and pip's `wheel_options`. Fails on an unknown name.
describe_environment() {
  wheels=()
  wheel_options=(--no-deps)
  case $1 in
    runtime-*)
      local pin
      is_runtime "${1#runtime-}" || return
      pin=$(awk -v release="${1#runtime-}" '$1 == release "" {print $2}' "$releases")
      packages=("$pin")
      if [[ $pin == torch==* ]]; then
        packages=(python=3.11 pip numpy=1) wheels=("$pin") wheel_options=(--no-cache-dir)
      fi
      ;;
    torch-*)
      describe_environment "runtime-${1#torch-}" || return
      add_test_packages "${1#torch-}"
      ;;
    tools) packages=(python=3.12 pytest numpy ruff=0.15.9) ;;
    linters)
      packages=(python=3.12 pytest numpy ruff=0.15.9 mypy=1.19.1 shellcheck=0.10.0
        clang-format=14.0.6 clang-tools=14.0.6 clang-14=14.0.6 actionlint)
      ;;
    benchmark)
      packages=('pytorch=2.10.0=cpu*' torchvision=0.25.0 transformers=5.17.0 e3nn onnx
        'onnxruntime=*=*cpu')
      ;;
    cmake) packages=(cmake=3.27 ninja) ;;
    gcc7) packages=(gxx_linux-64=7.5.0 sysroot_linux-64=2.17) ;;
    compiler) packages=(gxx_linux-64=9.5.0 sysroot_linux-64=2.17) ;;
    gcc12) packages=(gxx_linux-64=12.4.0 sysroot_linux-64=2.28) ;;
    headers) packages=(cli11=2.3.2 nlohmann_json=3.11.2) ;;
    gtest) packages=(gtest=1.10.0 gmock=1.10.0) ;;
    *) return 1 ;;
  esac
}
