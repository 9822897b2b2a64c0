# shellcheck shell=bash disable=SC2034 # The scripts that source this read its variables.
# The packages of each environment.

runtimes=(1.{6..13} 2.{0..16})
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

# Sets `packages` (conda-forge: NAME[=VERSION[=BUILD]]), `wheels` (PyPI:
# NAME==VERSION) and pip's `wheel_options`. Fails on an unknown name.
describe_environment() {
  wheels=()
  wheel_options=(--no-deps)
  case $1 in
    torch-1.6) packages=('pytorch=1.6.0=cpu_py38*') ;;
    torch-1.7) packages=('pytorch=1.7.1=cpu_py38*' 'torchvision=0.8.2=*cpu') ;;
    torch-1.8) packages=('pytorch=1.8.0=cpu_py39*' 'torchvision=0.9.1=*cpu') ;;
    torch-1.9)
      # From fvcore on: what Detectron2's Python files need in order to run here.
      packages=(pytorch=1.9.0=cpu_py39h818de69_2 'torchvision=0.10.1=py39*cpu'
        fvcore iopath omegaconf hydra-core black pycocotools cloudpickle
        pillow=9 numpy=1.23 setuptools=59)
      ;;
    torch-1.10) packages=('pytorch=1.10.2=cpu_py38*' 'torchvision=0.11.3=cpu*') ;;
    torch-1.11) packages=('pytorch=1.11.0=cpu_py38*' 'torchvision=0.12.0=cpu*') ;;
    torch-1.12) packages=('pytorch=1.12.1=cpu_py310*' 'torchvision=0.13.0=cpu*') ;;
    torch-1.13) packages=('pytorch=1.13.1=cpu_py310*' 'torchvision=0.14.1=cpu*') ;;
    torch-2.10)
      packages=('pytorch=2.10.0=cpu*' torchvision=0.25.0 'detectron2=0.6=cpu_py312*'
        timm=1.0.27 transformers=5.17.0)
      ;;
    torch-2.14)
      packages=('pytorch=2.14.1=cpu*' numpy pip)
      wheels=(expecttest==0.3.0 silero-vad==6.3)
      ;;
    torch-2.0) packages=('pytorch=2.0.0=cpu_mkl_py310*' numpy=1) ;;
    torch-2.1) packages=('pytorch=2.1.2=cpu_mkl_py310*' numpy=1) ;;
    torch-2.[3-9] | torch-2.13) packages=("pytorch=${1#torch-}=cpu_mkl_py312*") ;;
    torch-2.12) packages=('pytorch=2.12.1=cpu*') ;;
    torch-2.2 | torch-2.11 | torch-2.15 | torch-2.16)
      # Only PyPI has these, as CUDA builds of about 5 GB.
      packages=(python=3.11 pip numpy=1)
      wheels=("torch==${1#torch-}.*" expecttest==0.3.0)
      wheel_options=(--no-cache-dir)
      ;;
    runtime-*)
      describe_environment "torch-${1#runtime-}" || return
      if [[ ${packages[0]} == pytorch=* ]]; then
        packages=("${packages[0]}") wheels=()
      else
        wheels=("${wheels[0]}")
      fi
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
