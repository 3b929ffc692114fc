/** A restart keeps a session's account, and stores no secret to do so. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { mayBeSecret } from "../../lib/store/secrets.ts";
import { e2e } from "../support/sandbox.ts";

const PROFILE = {
  command: ["bash", "--norc", "--noprofile"],
  env: { PS1: "ready> " },
  screen: { prompt: "ready> $" },
  account: ["SHOP_DIR", "SHOP_REGION", "SHOP_TOKEN", "SHOP_URL"],
};
const SECRETS = { SHOP_TOKEN: "first-secret", SHOP_URL: "https://me:second-secret@example.com" };

e2e("a restart has the variables that choose the account, and needs its secrets", async (box) => {
  box.write(".config/relaykit/profiles/shop.jsonc", JSON.stringify(PROFILE));
  const dir = box.sessionDir("a");
  const spec = { dir, name: "a", command: [], cwd: box.dir, agent: { profile: "shop" } };
  const added = { COLOUR: "blue", DB_PASSWORD: "third-secret" };
  const host = box.spawn(["sidechannel", "host"], { env: { SHOP_DIR: "/work", ...SECRETS } });
  await host.write(`${JSON.stringify({ ...spec, env: added })}\n`);
  await host.waitFor("socket");
  const stored = Deno.readTextFileSync(`${dir}/launch.json`);
  assert(!stored.includes("-secret"), stored);
  await box.killHost("a");

  const restart = (env) => box.run(["restart", "a"], { env });
  const missing = await restart({});
  assertEquals(missing.code, 1);
  assertMatch(missing.stderr, /SHOP_TOKEN, which is not stored, and here it is not set; set it/);
  assertMatch((await restart({ ...SECRETS, SHOP_TOKEN: "other" })).stderr, /has another value/);

  const shown = async () =>
    await box.ok("send", "a", 'echo "$SHOP_DIR,$SHOP_REGION,$COLOUR"', "--wait");
  const { code, stderr } = await restart({ ...SECRETS, SHOP_REGION: "north" });
  assertEquals(code, 0, stderr);
  assertStringIncludes(stderr, "does not get this SHOP_REGION");
  assertStringIncludes(stderr, "DB_PASSWORD");
  assertEquals(await shown(), "/work,,blue\n");

  await box.ok("stop", "a");
  assertEquals((await restart({ RELAYKIT_CHANGE_ACCOUNT: "1", SHOP_REGION: "north" })).code, 0);
  assertEquals(await shown(), ",north,blue\n");
});

Deno.test("a secret is known by its name or its look, and a place is none", () => {
  const secrets = {
    GH_TOKEN: "x",
    PGPASSWORD: "/looks/like/a/path",
    DATABASE_URL: "postgres://me:pw@db/shop",
    GATEWAY: "https://example.com/v1?code=1",
    RELAY: "https://example.com/a1b2c3d4e5f6a7b8c9d0e1/v1",
    SETTINGS: '{"apiKey": "x"}',
    THING: "sk-ant-a1b2c3d4e5f6a7b8c9d0",
  };
  for (const [name, value] of Object.entries(secrets)) assert(mayBeSecret(name, value), name);
  const plain = {
    ANTHROPIC_BASE_URL: "http://127.0.0.1:8080/v1",
    CLAUDE_CONFIG_DIR: "/tmp/rk-a1b2c3d4e5f6a7b8c9d0/work",
    GOOGLE_APPLICATION_CREDENTIALS: import.meta.filename,
    OPENCODE_PERMISSION: '{"edit":"ask"}',
  };
  for (const [name, value] of Object.entries(plain)) assert(!mayBeSecret(name, value), name);
});
