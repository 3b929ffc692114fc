/** What the soak does to the machine: a disk that fills, a clock that jumps, and damaged files. */
import { assert } from "@std/assert";
import { existsSync, globSync } from "node:fs";
import { pause } from "../../lib/wait.ts";

/** Puts the sandbox's data directory on a small disk of its own. */
export async function smallDisk(box, megabytes = 2) {
  const run = async (...command) => {
    const { success, stderr } = await new Deno.Command(command[0], { args: command.slice(1) })
      .output();
    assert(success, new TextDecoder().decode(stderr));
  };
  Deno.mkdirSync(box.dataDir);
  await run("mount", "-t", "tmpfs", "-o", `size=${megabytes}m`, "soak", box.dataDir);
  const filler = `${box.dataDir}/filler`;
  const fill = () => Deno.writeFile(filler, new Uint8Array(megabytes << 20)).catch(() => {});
  const free = () => Deno.remove(filler);
  return {
    fill,
    free,
    fullFor: (ms) => fill().then(() => pause(ms)).then(free),
    remount: (how) => run("mount", "-o", `remount,${how}`, box.dataDir),
    [Symbol.asyncDispose]: () => run("umount", "--lazy", box.dataDir),
  };
}

/** Gives all that the sandbox starts a wall clock of its own. The result sets it, as to `+2h`. */
export function settableClock(box) {
  const [library] = globSync("/usr/lib/*/faketime/libfaketimeMT.so.1");
  assert(library, "the soak needs Debian's libfaketime");
  const set = (offset) => Deno.renameSync(box.write("clock.new", offset), box.path("clock"));
  set("+0");
  Object.assign(box.env, {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: box.path("clock"),
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    NO_FAKE_STAT: "1",
  });
  return set;
}

/** The same, with a result that makes it jump by up to two days. */
export function jumpingClock(box, dice) {
  const set = settableClock(box);
  return () => set(`${dice.pick(["+", "-"])}${1 + dice.below(48)}h`);
}

/** Flips a byte of the file at `path`, cuts it short or deletes it. Says whether there was one. */
export function damage(path, dice) {
  const bytes = existsSync(path) ? Deno.readFileSync(path) : [];
  if (bytes.length === 0) return false;
  const at = dice.below(bytes.length);
  const how = dice.below(4);
  if (how === 0) Deno.removeSync(path);
  else {Deno.writeFileSync(
      path,
      how === 1 ? bytes.subarray(0, at) : bytes.with(at, bytes[at] ^ 0xff),
    );}
  return true;
}
