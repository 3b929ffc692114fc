/** A checkout whose turns are shell scripts, with a recorder that takes checkpoints round them. */
import { assertEquals } from "@std/assert";
import { join } from "node:path";
import { compareCheckpoints } from "../../lib/checkpoints/compare.ts";
import { Recorder } from "../../lib/checkpoints/recorder.ts";

export class Recorded {
  constructor(checkout, { name = "a", top = checkout.top, maxStoreBytes } = {}) {
    const sessionDir = join(checkout.dataDir, "sessions", name);
    Deno.mkdirSync(sessionDir, { recursive: true });
    this.checkout = checkout;
    this.place = { dataDir: checkout.dataDir, sessionDir, top };
    this.recorder = new Recorder(this.place, maxStoreBytes);
  }

  async take() {
    const checkpoint = await this.recorder.take();
    assertEquals(checkpoint.error, undefined);
    await this.recorder.settled();
    return checkpoint;
  }

  async turn(script) {
    const before = await this.take();
    this.checkout.sh(script, this.place.top);
    return { before, after: await this.take() };
  }

  diff({ before, after }, options) {
    const imports = after.imports;
    return compareCheckpoints(this.place, before, after, { form: "exact", imports, ...options });
  }

  /** Runs a turn, and gives its diff. */
  async diffOf(script) {
    return await this.diff(await this.turn(script));
  }

  [Symbol.asyncDispose]() {
    return this.recorder[Symbol.asyncDispose]();
  }
}

/** Each file of a diff, as `added PATH`. */
export function changed({ files }) {
  return files.map(({ change, path }) => `${change} ${path}`);
}

/** Applies a diff to the files in `dir`, which is in no repository. */
export function apply(checkout, { patch, patchBase64 }, dir) {
  if (patch === "") return;
  const bytes = patchBase64 ? Uint8Array.fromBase64(patchBase64) : new TextEncoder().encode(patch);
  Deno.writeFileSync(join(checkout.root, "turn.patch"), bytes);
  checkout.sh(`git apply --whitespace=nowarn '${checkout.root}/turn.patch'`, dir);
}

export function megabytes(checkout, dir = checkout.dataDir) {
  return parseInt(checkout.sh(`du -sk '${dir}'`)) / 1024;
}
