# Installs what the scripts need and the machine lacks. Sourced from the repository's top folder.
# shellcheck shell=bash

readonly VENV=build/venv
missing_packages=()

step() { printf '\n==> %s\n' "$*"; }

# want_program PROGRAM [PACKAGE]: any copy on PATH will do, wherever it came from.
want_program() {
  command -v "$1" >/dev/null || missing_packages+=("${2:-$1}")
}

want_build_tools() {
  want_program c++ g++
  want_program cmake
  want_program ninja ninja-build
  want_program pkg-config
  want_program git
  want_program ccache
  # Without dpkg there is nothing to ask, and CMake names any library that is missing.
  command -v dpkg-query >/dev/null || return 0
  local package
  for package in libgit2-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libspdlog-dev \
    catch2 libyaml-dev libpugixml-dev libre2-dev libssl-dev libzstd-dev libxxhash-dev libseccomp-dev \
    libcurl4-openssl-dev libhiredis-dev libsqlite3-dev; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing_packages+=("$package")
  done
}

want_packaging_tools() {
  want_program dpkg-shlibdeps dpkg-dev
  want_program file
  want_program python3
}

want_python_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || missing_packages+=(python3-venv ca-certificates)
}

install_missing() {
  ((${#missing_packages[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install this system's equivalents of: ${missing_packages[*]}" >&2
    return 1
  fi
  step "Installing ${missing_packages[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing_packages[@]}"
  missing_packages=()
}

install_python_tools() {
  cmp -s scripts/lib/requirements.txt "$VENV/requirements.txt" && return 0
  step "Installing Python tools into $VENV"
  [[ -x $VENV/bin/pip ]] || python3 -m venv "$VENV"
  "$VENV/bin/pip" install --quiet --disable-pip-version-check -r scripts/lib/requirements.txt
  cp scripts/lib/requirements.txt "$VENV/"
}

install_js_runners() {
  local folder=build/js-runners
  cmp -s scripts/lib/js-runners.json "$folder/installed.json" && return 0
  step "Installing Vitest, Jest, Mocha, pnpm and the JavaScript linters into $folder"
  mkdir -p "$folder"
  cp scripts/lib/js-runners.json "$folder/package.json"
  npm install --prefix "$folder" --silent --no-audit --no-fund --no-update-notifier --ignore-scripts
  cp scripts/lib/js-runners.json "$folder/installed.json"
}

# For a program that Debian lacks. Without it, the tests that need it say so, and are skipped.
install_optional() {
  local program=$1 version=$2
  local folder=$PWD/build/$program
  PATH=$PATH:$folder/bin
  if command -v "$program" >/dev/null || ! command -v micromamba >/dev/null; then return 0; fi
  step "Installing $program into build/$program"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
    "$program=$version" >/dev/null || echo "$program could not be installed" >&2
}

# build_preset PRESET [TARGET...]: those targets too.
build_preset() {
  step "Building build/$1"
  cmake --preset "$1" --log-level=WARNING >/dev/null
  # Ninja's default of two jobs more than cores costs memory and gains nothing.
  cmake --build --preset "$1" --parallel "$(nproc)" --target all "${@:2}"
}
