import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { buildPortable } from "../../scripts/build/portable.ts";
import { stage, TARGETS } from "../../scripts/build/stage.ts";
import { writeExecutable } from "../support/executable.ts";
import { awkwardDirectory, ROOT, run } from "./run.ts";

const PROBE = join(ROOT, "tests/scripts/probe/main.ts");

Deno.test("the portable build", async (t) => {
  using home = awkwardDirectory();
  const file = join(home.path, "built");
  const link = join(home.path, "link");
  const cache = join(home.path, ".cache/relaykit");
  await buildPortable(PROBE, `${file}.first`);
  assert(Deno.statSync(`${file}.first`).mode & 0o100);
  writeExecutable(file, Deno.readFileSync(`${file}.first`));
  Deno.symlinkSync(file, link);

  const start = (argv, env = {}) =>
    run(argv, {
      cwd: home.path,
      clearEnv: true,
      env: { HOME: home.path, PATH: "/usr/bin:/bin", ...env },
    });
  const probe = async (argv, env = {}) => {
    const { stdout, stderr, pid } = await start(argv, env);
    assertEquals(stderr, "");
    return { ...JSON.parse(stdout), startedAs: pid };
  };

  await t.step("unpacks once and privately when first runs race through a symlink", async () => {
    const runs = await Promise.all([1, 2, 3].map(() => probe([link, "a b", "", "--help"])));
    for (const { args } of runs) assertEquals(args, ["a b", "", "--help"]);
    assertEquals(readdirSync(cache).length, 1);
    assertEquals(Deno.statSync(cache).mode & 0o777, 0o700);
  });

  await t.step("passes on an argument that ends in a carriage return", async () => {
    const args = ["ls\r", "\r", "", "a\rb *", "twice\r\r", "line\r\n"];
    assertEquals((await probe([file, ...args])).args, args);
  });

  await t.step("disposes of a `using` variable that is read only once", async () => {
    assertEquals((await probe([file])).disposed, true);
  });

  await t.step("keeps its pid, and then needs no program on PATH", async () => {
    const { pid, startedAs } = await probe([file], { PATH: "/nowhere" });
    assertEquals(pid, startedAs);
  });

  await t.step("passes on the user's environment, also when it starts itself", async () => {
    const mine = { PATH: "/nowhere", DENO_DIR: "mine", DENO_NO_UPDATE_CHECK: "" };
    const { self } = await probe([file]);
    for (const argv of [[file], self]) {
      const { env } = await probe(argv, mine);
      for (const setByAnyShell of ["PWD", "OLDPWD", "SHLVL", "_", "__CF_USER_TEXT_ENCODING"]) {
        delete env[setByAnyShell];
      }
      assertEquals(env, { HOME: home.path, ...mine });
    }
  });

  await t.step("ignores the project that it is started in", async () => {
    for (const name of ["deno.json", "package.json"]) {
      Deno.writeTextFileSync(join(home.path, name), "{ broken");
    }
    const { addon } = await probe([file]);
    assertEquals([...Deno.readDirSync(new URL(addon))].length, 1);
  });

  await t.step("unpacks again after a cache cleaner removed a file", async () => {
    Deno.removeSync(join(cache, readdirSync(cache)[0], "relaykit"));
    assertEquals((await probe([file, "again"])).args, ["again"]);
  });

  await t.step("leaves nothing unpacked when the file is cut short", async () => {
    writeExecutable(file, Deno.readFileSync(file).subarray(0, 1_000_000));
    const { code, stderr } = await start([file], { XDG_CACHE_HOME: join(home.path, "other") });
    assertEquals(code, 1);
    assertMatch(stderr, /^relaykit: cannot unpack into .* again\.\n$/);
    assertEquals(readdirSync(join(home.path, "other/relaykit")), []);
  });

  await t.step("says what to set when it has no cache", async () => {
    for (const env of [{ HOME: "" }, { XDG_CACHE_HOME: "/dev/null" }]) {
      const { code, stderr } = await start([file], env);
      assertEquals(code, 1);
      assertMatch(stderr, /^relaykit: .*XDG_CACHE_HOME.*\n$/);
    }
  });
});

Deno.test("a build holds the PTY addon of its own target and no other", async () => {
  for (const [target, platform] of Object.entries(TARGETS)) {
    using directory = awkwardDirectory();
    await stage(directory.path, PROBE, target);
    const prebuilds = join(directory.path, "node-pty/prebuilds");
    assertEquals(readdirSync(prebuilds), [platform]);
    assert(Deno.statSync(join(prebuilds, platform, "pty.node")).isFile);
    if (platform.startsWith("darwin")) {
      assert(Deno.statSync(join(prebuilds, platform, "spawn-helper")).mode & 0o100);
    }
  }
});

Deno.test("an unsupported target is refused with the supported ones", async () => {
  await assertRejects(() => stage("", PROBE, "x86_64-pc-windows-msvc"), Failure, "apple-darwin");
});
