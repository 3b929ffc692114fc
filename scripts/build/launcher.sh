#!/bin/sh
# relaykit, portable build: this script, then a gzipped tar of Deno and the program.
# Once that is unpacked, it runs only shell builtins. Variables have a prefix, since assigning to one
# that the user has exported would change it for hosted children.
# shellcheck disable=SC3067 # dash, bash and busybox all have `test -O`.
relaykit_build=@BUILD@

relaykit_fail() {
  printf 'relaykit: %s\n' "$1" >&2
  exit 1
}

relaykit_unpacked() {
  [ -O "$relaykit_cache" ] && [ -O "$relaykit_home" ] && [ ! -L "$relaykit_home" ] &&
    [ -O "$relaykit_home/start" ] && [ -s "$relaykit_home/start" ] && [ -x "$relaykit_home/relaykit" ]
}

# Whoever owns a link on the way to $1, or a directory in a place like /tmp, could lead the way to a
# script of their own. Builtins cannot tell who owns a link, so only then is another program run.
relaykit_check_way() {
  while case $1 in /*) ;; *) false ;; esac do
    if [ -L "$1" ]; then
      relaykit_check_owner "$1"
      [ "$2" -lt 40 ] || relaykit_fail "$1 is a loop of links."
      case $(readlink "$1") in
      /*) relaykit_check_way "$(readlink "$1")" $(($2 + 1)) ;;
      *) relaykit_check_way "${1%/*}/$(readlink "$1")" $(($2 + 1)) ;;
      esac
    elif [ -k "${1%/*}/" ] && [ -e "$1" ] && [ ! -O "$1" ]; then
      relaykit_check_owner "$1"
    fi
    set -- "${1%/*}" "$2"
  done
}

relaykit_check_owner() {
  set -- "$1" "$(ls -ldn "$1" | { read -r _ _ owner _ && echo "$owner"; })"
  # In a user namespace, root's files show as those of 65534, and / is then one of them.
  [ "$2" = 0 ] || [ "$2" = "$(id -u)" ] || [ -n "$(find / -prune -user "$2")" ] ||
    relaykit_fail "$1 belongs to another user. Set XDG_CACHE_HOME to a directory of your own."
}

relaykit_unpack() (
  elsewhere="Set XDG_CACHE_HOME to a directory of your own"
  umask 077
  mkdir -p "$relaykit_cache" 2>/dev/null ||
    relaykit_fail "cannot create $relaykit_cache. $elsewhere."
  [ -O "$relaykit_cache" ] || relaykit_fail "$relaykit_cache belongs to another user. $elsewhere."
  scratch=$(chmod 700 "$relaykit_cache" 2>&1 && mktemp -d "$relaykit_cache/.XXXXXX" 2>&1) ||
    relaykit_fail "cannot write in $relaykit_cache. $elsewhere."
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' HUP INT TERM
  { tail -n +@ARCHIVE_LINE@ <"$0" | (cd "$scratch" && tar -xzof -); } 2>/dev/null ||
    relaykit_fail "cannot unpack into $relaykit_cache. Free 100 MB there, or fetch $0 again."
  # A directory only ever arrives whole, so an incomplete one has lost files to a cache cleaner.
  if [ -d "$relaykit_home" ] && ! relaykit_unpacked; then rm -rf "$relaykit_home"; fi
  # One rename. It fails, harmlessly, when a concurrent first run got there first.
  mv "$scratch/$relaykit_build" "$relaykit_cache/" 2>/dev/null
  relaykit_unpacked || relaykit_fail "cannot run programs in $relaykit_cache. $elsewhere."
)

case ${XDG_CACHE_HOME-} in
/*) relaykit_cache=$XDG_CACHE_HOME/relaykit ;;
*)
  [ -n "${HOME-}" ] || relaykit_fail "there is nowhere to unpack. Set HOME or XDG_CACHE_HOME."
  relaykit_cache=$HOME/.cache/relaykit
  ;;
esac
relaykit_home=$relaykit_cache/$relaykit_build

relaykit_check_way "$relaykit_cache" 0
relaykit_unpacked || { relaykit_unpack && relaykit_check_way "$relaykit_cache" 0; } || exit
# shellcheck source=scripts/build/start.sh
. "$relaykit_home/start"
