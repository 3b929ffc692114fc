/** Runs before a built program, and undoes what packaging did to its surroundings. */

// start.sh sets these for Deno alone: a hosted child must see the user's own values.
for (const name of ["DENO_DIR", "DENO_NO_UPDATE_CHECK", "DENO_DISABLE_NODE_SHIM"]) {
  const saved = Deno.env.get(`RELAYKIT_SAVED_${name}`);
  if (saved === undefined) continue;
  Deno.env.delete(`RELAYKIT_SAVED_${name}`);
  if (saved) Deno.env.set(name, saved.slice("=".length));
  else Deno.env.delete(name);
}

// `deno compile --self-extracting` does not promise to keep a file's mode.
if (Deno.build.standalone && Deno.build.os === "darwin") {
  const arch = Deno.build.arch === "aarch64" ? "arm64" : "x64";
  const helper = new URL(import.meta.resolve(`node-pty/prebuilds/darwin-${arch}/spawn-helper`));
  if (!(Deno.statSync(helper).mode! & 0o100)) Deno.chmodSync(helper, 0o755);
}
