# Puts the servers that the shared cache is tested against into build/servers. Sourced after setup.sh.
# shellcheck shell=bash

readonly SERVERS=build/servers
declare -rA SERVER_NEEDS=([nginx]=apt [redis-server]=apt [minio]=micromamba ['turborepo-remote-cache']='Node 20')

# Debian's nginx and redis-server packages start a service, so neither is installed: redis-tools
# holds the same program under another name, and nginx is only unpacked.
want_server_packages() {
  command -v apt-get >/dev/null || return 0
  want_program redis-check-rdb redis-tools
  want_program openssl
}

install_redis_server() {
  local program
  program=$(command -v redis-check-rdb) && ln -sf "$program" "$SERVERS/bin/redis-server"
}

install_nginx() (
  mkdir -p "$SERVERS/nginx/lists/partial" && cd "$SERVERS/nginx" || return
  # Package lists of its own, since the system's may be missing and only root can fetch those.
  local apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
  apt-get -qq -o APT::Sandbox::User=root download nginx 2>/dev/null ||
    { "${apt[@]}" update && "${apt[@]}" download nginx; } || return
  dpkg-deb --extract nginx_*.deb . && usr/sbin/nginx -v 2>/dev/null &&
    ln -sf ../nginx/usr/sbin/nginx ../bin/
)

install_minio() {
  command -v micromamba >/dev/null || return
  micromamba create --quiet --yes --prefix "$PWD/$SERVERS/minio" --override-channels \
    --channel conda-forge minio-server=2025.01.20 >/dev/null &&
    ln -sf ../minio/bin/minio "$SERVERS/bin/"
}

install_turborepo_remote_cache() {
  node -e 'process.exit(parseInt(process.versions.node) >= 20 ? 0 : 1)' &&
    mkdir -p "$SERVERS/turborepo" &&
    npm install --prefix "$SERVERS/turborepo" --silent --no-audit --no-fund --no-update-notifier \
      --ignore-scripts turborepo-remote-cache@2.12.0 &&
    ln -sf ../turborepo/node_modules/.bin/turborepo-remote-cache "$SERVERS/bin/"
}

# Any copy on PATH will do. The tests of a server that cannot be had say so, and are skipped.
install_servers() {
  local server
  mkdir -p "$SERVERS/bin"
  for server in nginx redis-server minio turborepo-remote-cache; do
    if [[ -x $SERVERS/bin/$server ]] || command -v "$server" >/dev/null; then continue; fi
    "install_${server//-/_}" ||
      echo "Could not install $server, so its tests will be skipped. It needs ${SERVER_NEEDS[$server]}." >&2
  done
}
