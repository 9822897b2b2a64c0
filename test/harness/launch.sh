# shellcheck shell=bash disable=SC2154 # Shares variables with tools/provision.
# For the commands that run a long suite on several runtimes.

# shellcheck source=tools/provision/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/provision/common.sh"
# shellcheck source=tools/provision/environments.sh
source "$repo/tools/provision/environments.sh"
# shellcheck source=tools/provision/build.sh
source "$repo/tools/provision/build.sh"

# launch SCRIPT FLAGS VALUED_OPTIONS ARGUMENT...
# Builds a drop-in for each --runtime, and gives the script RELEASE=DROPIN for
# each, after those arguments that are among its flags and valued options.
launch() {
  local script=$1 flags=$2 valued=$3 chosen=() options=() runtime dropin
  shift 3
  while (($#)); do
    if [[ $1 == -h || $1 == --help ]]; then
      print_help && exit
    elif [[ $1 == --runtime ]]; then
      runtime=$(runtime_option "${2:-}") || exit
      chosen+=("$runtime") && shift
    elif [[ " $valued " == *" $1 "* ]]; then
      [[ -n ${2:-} ]] || die_of_usage "$1 needs a value."
      options+=("$1=$2") && shift
    elif [[ " $flags " == *" $1 "* ]]; then
      options+=("$1")
    else
      die_of_usage "unknown argument $1."
    fi
    shift
  done
  ((${#chosen[@]})) || chosen=(1.6 1.8 1.10 1.13 2.0 2.1 2.7)
  [[ ${options[*]:-} != *--lower=* ]] || chosen=("${chosen[0]}")

  for runtime in "${chosen[@]}"; do
    dropin=$(dropin_of "$runtime")
    options+=("$runtime=$dropin")
  done
  PYTHONPATH=$repo/test/harness exec "$repo/tools/provision/in-env" tools \
    python "$repo/$script" "${options[@]}"
}
