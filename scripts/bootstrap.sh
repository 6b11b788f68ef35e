#!/bin/sh
# From a fresh clone to a working agent, with no sudo. The arguments go to `satyrn setup`.
# This file only finds a Node, or installs the pinned one; bootstrap/main.mjs does the rest.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
runtime=${SATYRN_HOME:-$root/.runtime}
case $runtime in /*) ;; *) runtime=$PWD/$runtime ;; esac

fail() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

usable() {
  "$1" -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 1000 + b >= 20019 ? 0 : 1)' \
    >/dev/null 2>&1
}

# The line that sets key $3 in table $2 of the TOML file $1.
toml_line() {
  [ ! -f "$1" ] || sed -n "/^[^[]\{0,3\}\[$2\]/,/^\[/p" "$1" | grep "^ *$3 *=" || true
}

# The quoted value of key $1, from the line on standard input.
value() { sed -n "s/.*$1 *= *[\"']\([^\"']*\).*/\1/p"; }

sha256_of() {
  if has sha256sum; then sha256sum <"$1"; else shasum -a 256 <"$1"; fi | cut -d ' ' -f 1
}

fetch() {
  no_proxy="${no_proxy:-${NO_PROXY:-}},localhost,127.0.0.1,::1"
  export no_proxy
  if has curl; then
    [ -z "${NODE_EXTRA_CA_CERTS:-}" ] || export CURL_CA_BUNDLE="${CURL_CA_BUNDLE:-$NODE_EXTRA_CA_CERTS}"
    if [ -t 2 ]; then show=--progress-bar; else show=-sS; fi
    curl "$show" -fL -C - --retry 3 --connect-timeout 10 --speed-limit 1 --speed-time 30 -o "$2" "$1"
  elif has wget; then
    wget -q -c -t 3 -T 30 -O "$2" "$1"
  else
    fail "Downloading Node needs curl or wget." "Install one of them, or Node 20.19 or later."
  fi
}

platform() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x64 ;;
    aarch64 | arm64) cpu=arm64 ;;
    *) cpu=$(uname -m) ;;
  esac
  printf '%s-%s' "$(uname -s | tr '[:upper:]' '[:lower:]')" "$cpu"
}

install_node() {
  pin=$(toml_line "$root/pins.toml" node.files "$(platform)")
  [ -n "$pin" ] || fail "No Node is pinned for $(platform)." "Install Node 20.19 or later, and run this again."
  name=$(printf '%s\n' "$pin" | value name)
  expected=$(printf '%s\n' "$pin" | value sha256)
  base=$(toml_line "$runtime/settings.toml" mirrors node | value node)
  [ -n "$base" ] || base=$(toml_line "$root/pins.toml" node url | value url)
  url=${base%/}/v$version/$name
  part=$runtime/node/$name.part

  echo "Installing Node $version in $folder" >&2
  mkdir -p "$runtime/node"
  if [ ! -f "$part" ] || [ "$(sha256_of "$part")" != "$expected" ]; then
    status=0
    fetch "$url" "$part" || status=$?
    # curl's 33: the server cannot resume.
    if [ "$status" = 33 ] && rm -f "$part" && fetch "$url" "$part"; then status=0; fi
    [ "$status" = 0 ] || fail "Could not download $name." "Check the connection, or install Node 20.19 or later."
  fi
  found=$(sha256_of "$part")
  if [ "$found" != "$expected" ]; then
    rm -f "$part"
    fail "$name has the wrong SHA-256, so it was not installed.
  expected $expected
  found    $found" "Run this again. If it happens again, the network may want you to log in."
  fi
  rm -rf "$folder.new" "$folder"
  mkdir "$folder.new"
  tar -xzof "$part" -C "$folder.new" --strip-components 1
  mv "$folder.new" "$folder"
  rm -f "$part"
  usable "$folder/bin/node" || fail "The pinned Node does not run on this system." "Install Node 20.19 or later."
}

if ! usable node || ! has npm; then
  version=$(toml_line "$root/pins.toml" node version | value version)
  folder=$runtime/node/$version
  usable "$folder/bin/node" || install_node
  PATH=$folder/bin:$PATH
  export PATH
fi
exec node "$root/scripts/bootstrap/main.mjs" "$@"
