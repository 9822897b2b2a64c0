# shellcheck shell=bash
# Finds the user's mirror of conda-forge. No client takes one from the list
# `channels` when it is told to use only conda-forge, and py-rattler reads no
# configuration at all.

# mirror_in FILE prints the address of conda-forge that a .condarc gives, if any.
mirror_in() {
  awk '
    { sub(/(^|[ \t])#.*/, ""); gsub(/[]["\047,{}\r]/, " ") }
    /^[a-z_]+ *:/ { section = $1; sub(/:.*/, "", section) }
    {
      for (i = 1; i <= NF; ++i) {
        address = $i
        sub(/\/+$/, "", address)
        # Only the clients expand variables.
        if (address !~ /^[a-z0-9]+:\/\// || address ~ /[$]/) continue
        if (section == "channel_alias") alias = address "/conda-forge"
        if (section == "custom_channels" && $(i - 1) == "conda-forge:") custom = address "/conda-forge"
        if (section ~ /^((default_|mirrored_|custom_multi)?channels)$/ &&
          address ~ /\/[^\/]*conda-forge[^\/]*$/ && listed == "") listed = address
      }
    }
    END { print (listed != "" ? listed : custom != "" ? custom : alias) }' "$1"
}

# Prints the channel to install from. The files are in conda's order of priority.
conda_forge_channel() {
  local file found=''
  for file in "${MAMBARC:-}" "${CONDARC:-}" "${CONDA_PREFIX:+$CONDA_PREFIX/.condarc}" \
    "${HOME:-}"/{.mambarc,.condarc,.conda/.condarc,.conda/condarc} \
    "${XDG_CONFIG_HOME:-${HOME:-}/.config}"/conda/{.condarc,condarc} \
    "${MAMBA_ROOT_PREFIX:+$MAMBA_ROOT_PREFIX/.condarc}" "${CONDA_EXE:+${CONDA_EXE%/bin/*}/.condarc}" \
    /etc/conda/{.condarc,condarc}; do
    [[ -n $found || ! -f $file || ! -r $file ]] || found=$(mirror_in "$file")
  done
  [[ -z ${CONDA_CHANNEL_ALIAS:-} ]] || found=${CONDA_CHANNEL_ALIAS%/}/conda-forge
  echo "${found:-conda-forge}"
}
