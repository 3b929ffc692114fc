/** A real worker is no freer than its lead, whatever its own settings say. */
import { assertEquals } from "@std/assert";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { askHostForWorker } from "../../lib/workers/starter.ts";
import { AgentClient } from "../agent/client.ts";
import { editJson } from "./features.ts";
import { realCli } from "./real_cli.ts";
import { rig } from "./rig.ts";

Deno.test("claude's worker gets its mode, and a codex that is set never to ask does ask", async () => {
  await using cli = await realCli("claude");
  const { box } = cli;
  await using codex = await rig("codex", box.dir);
  Object.assign(box.env, codex.env);
  editJson(
    cli,
    ".claude/settings.json",
    (settings) => settings.permissions.defaultMode = "acceptEdits",
  );
  const config = join(cli.home, ".codex/config.toml");
  const free = readFileSync(config, "utf8").replace("on-request", "never");
  writeFileSync(config, free.replace("read-only", "danger-full-access"));
  await (await cli.serve("--delegate", "--mode", "plan")).idle();

  const worker = (profile) =>
    askHostForWorker(box.sessionDir("claude"), { profile, forOneCall: false });
  const connect = async ({ name }) => box.use(await AgentClient.connect(box.sessionDir(name)));
  using own = await worker("claude");
  const ownClient = await connect(own);
  await ownClient.idle();
  assertEquals(ownClient.status.mode, "plan");
  await box.ok("stop", own.name);

  using other = await worker("codex");
  const client = await connect(other);
  const { summary } = await client.first("request", client.prompt("mock-run unasked"));
  assertEquals(summary, "run: touch unasked");
});
