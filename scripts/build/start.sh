#!/bin/sh
# Starts the unpacked program. The launcher sources this file; a running relaykit executes it.
: "${relaykit_home:=${0%/*}}"

# Compiled code fits only the flags that it was made with, so each set has its own cache.
case "${1-} ${2-}" in
"attach "*)
  relaykit_code=attach
  relaykit_v8=@ATTACH_V8_FLAGS@
  ;;
"sidechannel host" | "sidechannel serve")
  relaykit_code=host
  relaykit_v8=@HOST_V8_FLAGS@
  ;;
*)
  relaykit_code=main
  relaykit_v8=@V8_FLAGS@
  ;;
esac

# dash drops variables with names like `a.b`, and bash's exported functions. The kernel still has
# them, and prelude.ts puts them back for hosted programs. The commands left out start none.
case ${1-} in
attach | ls | screen | send | inbox | stop | log | wait | completions | --*) ;;
*)
  relaykit_odd='^[^=]*[^A-Za-z0-9_=][^=]*='
  if LC_ALL=C grep -qaz "$relaykit_odd" /proc/$$/environ 2>/dev/null; then
    RELAYKIT_SAVED_ODD=$(LC_ALL=C grep -az "$relaykit_odd" /proc/$$/environ | base64)
    export RELAYKIT_SAVED_ODD
  fi
  ;;
esac

# Deno keeps its code cache in here, looks for no update and adds no `node` to PATH. Its threads
# share one of glibc's arenas, which saves 3 MB. prelude.ts puts the saved values back.
export RELAYKIT_SAVED_DENO_DIR="${DENO_DIR+=$DENO_DIR}"
export RELAYKIT_SAVED_DENO_NO_UPDATE_CHECK="${DENO_NO_UPDATE_CHECK+=$DENO_NO_UPDATE_CHECK}"
export RELAYKIT_SAVED_DENO_DISABLE_NODE_SHIM="${DENO_DISABLE_NODE_SHIM+=$DENO_DISABLE_NODE_SHIM}"
export RELAYKIT_SAVED_MALLOC_ARENA_MAX="${MALLOC_ARENA_MAX+=$MALLOC_ARENA_MAX}"
export MALLOC_ARENA_MAX=1
export DENO_DIR="$relaykit_home/cache/$relaykit_code" DENO_NO_UPDATE_CHECK=1 DENO_DISABLE_NODE_SHIM=1

# With V8 flags, `deno run` takes two carriage returns off an argument's end, so it gets two more.
case $* in *'@CR@'*)
  for relaykit_arg; do
    shift
    case $relaykit_arg in *'@CR@') relaykit_arg=$relaykit_arg'@CR@@CR@' ;; esac
    set -- "$@" "$relaykit_arg"
  done
  ;;
esac

exec "$relaykit_home/relaykit" run -Aq --no-config --unstable-lazy-dynamic-imports "$relaykit_v8" \
  --import-map "$relaykit_home/imports.json" "$relaykit_home/main.js" "$@"
