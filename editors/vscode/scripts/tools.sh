# shellcheck shell=bash
# Sourced by the other scripts. It goes to the extension's folder, and installs Node and the packages if need be.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
tools=${XDG_CACHE_HOME:-$HOME/.cache}/osdc-lint-tools

# Usage: install_from_conda_forge NAME VERSION
install_from_conda_forge() {
  [ ! -x "$tools/$1/bin/node" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "$1 $2 is needed. Install micromamba, and it will be fetched from conda-forge." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "$1=$2"
}

has_recent_node() {
  command -v npm >/dev/null && printf '%s\n' v20.19.0 "$(node --version)" | sort --check=quiet --version-sort
}

if ! has_recent_node; then
  install_from_conda_forge nodejs 22
  export PATH="$tools/nodejs/bin:$PATH"
fi

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed-lock.json
fi
