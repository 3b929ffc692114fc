#!/bin/sh
# Starts the unpacked program. The launcher sources this file; a running relaykit executes it.
: "${relaykit_home:=${0%/*}}"

# Deno keeps its code cache in here, looks for no update and adds no `node` to PATH.
# prelude.ts puts the saved values back.
export RELAYKIT_SAVED_DENO_DIR="${DENO_DIR+=$DENO_DIR}"
export RELAYKIT_SAVED_DENO_NO_UPDATE_CHECK="${DENO_NO_UPDATE_CHECK+=$DENO_NO_UPDATE_CHECK}"
export RELAYKIT_SAVED_DENO_DISABLE_NODE_SHIM="${DENO_DISABLE_NODE_SHIM+=$DENO_DISABLE_NODE_SHIM}"
export DENO_DIR="$relaykit_home/cache" DENO_NO_UPDATE_CHECK=1 DENO_DISABLE_NODE_SHIM=1

exec "$relaykit_home/relaykit" run -Aq --no-config --unstable-lazy-dynamic-imports @V8_FLAGS@ \
  --import-map "$relaykit_home/imports.json" "$relaykit_home/main.js" "$@"
