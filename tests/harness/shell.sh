# Runs one line of a scenario. Usage: bash shell.sh STATE_FILE LINE
# shellcheck shell=bash
set -eo pipefail
state_file=$1
trap 'env -0 >"$state_file"' EXIT

# put FILE LINE...: replaces the file's content, making its folder if need be.
put() {
  mkdir -p "$(dirname "$1")"
  printf '%s\n' "${@:2}" >"$1"
}

# edit FILE...: adds a harmless line to each file, making it if need be.
edit() {
  local file
  for file in "$@"; do
    mkdir -p "$(dirname "$file")"
    echo "" >>"$file"
  done
}

# lists FILE TEST...: `testwake related FILE` prints exactly these.
lists() {
  local listed
  listed=$(testwake related "$1" | paste -sd ' ')
  [ "$listed" = "${*:2}" ] || { testwake related -v "$1"; return 1; }
}

# refused WORD...: testwake exits 2 for this command line.
refused() {
  local code=0
  testwake "$@" || code=$?
  [ "$code" = 2 ]
}

commit() {
  git add --all
  git commit --quiet --allow-empty --message "Step"
}

# Commits what is there as the base, and goes on in the branch `topic`.
branch_off() {
  commit
  git checkout --quiet -b topic
}

# plan_with FILE SED-SCRIPT: the plan for this edit alone, which is then taken back.
plan_with() {
  sed -i -E "$2" "$1"
  if git diff --quiet -- "$1"; then return 1; fi
  testwake plan --json -v
  git checkout -q -- "$1"
}

# clone OPTION...: goes on in a fresh clone.
clone() {
  git clone --quiet "$@" "file://$PWD" "$PWD-clone"
  cd "$PWD-clone"
}

# new_machine: goes on in a fresh clone, with another home and an empty local cache.
new_machine() {
  clone --no-tags
  git branch --quiet --force main origin/main 2>/dev/null || true
  local place
  place=$(mktemp -d "$OUTSIDE/machine.XXXXXX")
  cp -r "$HOME" "$place/home"
  export HOME=$place/home TESTWAKE_CACHE_DIR=$place/cache
}

# share: uses a shared cache in $OUTSIDE/shared, and may write to it.
share() { export TESTWAKE_REMOTE=file://$OUTSIDE/shared TESTWAKE_REMOTE_WRITE=1; }

# configure LINE...: adds lines at the top of registry.toml.
configure() { put registry.toml "$@" "$(cat registry.toml)"; }

# configure_project NAME LINE: adds a line to a project's table.
configure_project() { sed -i "/^\[packages\.$1\]/a $2" registry.toml; }

eval "$2"
