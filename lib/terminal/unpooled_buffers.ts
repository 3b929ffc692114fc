// xterm's grapheme addon reads its width table from the start of a Buffer's backing store. If the
// Buffer came from Node's shared pool that is other data, and emoji get the wrong width.
// deno-lint-ignore no-node-globals
Buffer.poolSize = 0;
