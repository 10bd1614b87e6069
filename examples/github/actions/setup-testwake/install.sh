#!/usr/bin/env bash
# Puts testwake on the PATH of later steps. action.yml describes SOURCE, SHA256 and REF.
set -euo pipefail

home=$RUNNER_TEMP/testwake
mkdir -p "$home/bin" "$home/unpacked"

fail() {
  echo "::error title=setup-testwake::$*"
  exit 1
}

build() {
  (cd "$1" && bash -ec 'source scripts/lib/setup.sh; want_build_tools; install_missing')
  cmake -S "$1" -B "$home/build" -G Ninja -DCMAKE_BUILD_TYPE=Release
  cmake --build "$home/build" --target testwake
  install "$home/build/testwake" "$home/bin/testwake"
}

unpack() {
  local file=$1
  if [[ $SHA256 ]] && ! sha256sum --check --status <<<"$SHA256  $file"; then
    fail "The source does not have the checksum in the input sha256. Correct one of them."
  fi
  if [[ $SOURCE == *.tar.gz ]]; then
    tar -xzf "$file" -C "$home/unpacked"
    file=$(find "$home/unpacked" -type f -name testwake -perm -u+x -print -quit)
    [[ $file ]] || fail "The archive holds no program named testwake."
  fi
  install "$file" "$home/bin/testwake"
}

if [[ $SOURCE == *.git ]]; then
  git init --quiet "$home/source"
  git -C "$home/source" fetch --quiet --depth=1 -- "$SOURCE" "$REF"
  git -C "$home/source" checkout --quiet FETCH_HEAD
  build "$home/source"
elif [[ $SOURCE == *://* ]]; then
  [[ $SHA256 ]] || fail "A download needs the input sha256."
  curl --fail --silent --show-error --location --retry 3 --output "$home/download" --url "$SOURCE"
  unpack "$home/download"
elif [[ -d $SOURCE ]]; then
  build "$SOURCE"
elif [[ -f $SOURCE ]]; then
  unpack "$SOURCE"
else
  fail "The input source is no file, folder or URL. Say in action.yml where testwake comes from."
fi

"$home/bin/testwake" --version
echo "$home/bin" >>"$GITHUB_PATH"

# Main's records are a shared cache in a folder, unless the job names a server.
records=$RUNNER_TEMP/testwake-records
mkdir -p "$records"
cat >>"$GITHUB_ENV" <<END
TESTWAKE_CACHE_DIR=$RUNNER_TEMP/testwake-cache
TESTWAKE_RECORDS=$records
TESTWAKE_REMOTE=${TESTWAKE_REMOTE:-file://$records}
END

# In a `container:` job the checkout belongs to the runner's user, and git refuses to read it.
if [[ ! -O $GITHUB_WORKSPACE ]]; then
  git config --global --add safe.directory "$GITHUB_WORKSPACE"
fi
