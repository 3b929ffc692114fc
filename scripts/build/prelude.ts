/** Runs before a built program, and undoes what packaging did to its surroundings. */

// start.sh sets these for Deno alone: a hosted child must see the user's own values.
const SAVED = ["DENO_DIR", "DENO_NO_UPDATE_CHECK", "DENO_DISABLE_NODE_SHIM", "MALLOC_ARENA_MAX"];
for (const name of SAVED) {
  const saved = Deno.env.get(`RELAYKIT_SAVED_${name}`);
  if (saved === undefined) continue;
  Deno.env.delete(`RELAYKIT_SAVED_${name}`);
  if (saved) Deno.env.set(name, saved.slice("=".length));
  else Deno.env.delete(name);
}

const odd = Uint8Array.fromBase64(Deno.env.get("RELAYKIT_SAVED_ODD") ?? "");
Deno.env.delete("RELAYKIT_SAVED_ODD");
for (const entry of new TextDecoder().decode(odd).split("\0")) {
  const cut = entry.indexOf("=");
  const name = entry.slice(0, cut);
  if (cut > 0 && !/^\w+$/.test(name)) Deno.env.set(name, entry.slice(cut + 1));
}

// `deno compile --self-extracting` does not promise to keep a file's mode.
if (Deno.build.standalone && Deno.build.os === "darwin") {
  const arch = Deno.build.arch === "aarch64" ? "arm64" : "x64";
  const helper = new URL(import.meta.resolve(`node-pty/prebuilds/darwin-${arch}/spawn-helper`));
  if (!(Deno.statSync(helper).mode! & 0o100)) Deno.chmodSync(helper, 0o755);
}
