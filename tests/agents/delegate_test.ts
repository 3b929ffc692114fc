/**
 * Real CLIs as leads and as workers.
 *
 * `HANDOFF_SECONDS=330 deno task test:agents tests/agents/delegate_test.ts` makes each lead's
 * handoff outlast the CLIs' own timeouts, but for Gemini's ten minutes.
 */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { PAGE_BYTES } from "../../lib/workers/wording.ts";
import { acpxFor } from "../acp/acpx.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { RELAYKIT } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { CLIS, RESTARTED_CLIS } from "./clis.ts";
import { FEATURES } from "./features.ts";
import { installed } from "./install.ts";
import { processesIn } from "./real_cli.ts";
import { lastResult } from "./scenarios/play.ts";
import { prepared } from "./scenarios/session.ts";

const HANDOFF_MS = 1000 * Number(Deno.env.get("HANDOFF_SECONDS") ?? 0);
const DEADLINE_MS = 120_000;

/** Claude Code, with Codex installed and set up beside it. */
async function claudeAndCodex() {
  const cli = await prepared("claude");
  const { box, home, cwd, model } = cli;
  symlinkSync(await installed("codex"), box.path("cli-bin/codex"));
  const { env, files } = CLIS.codex.configure({ home, cwd, url: model.url, trusted: true });
  Object.assign(box.env, env);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  return cli;
}

/** The model's steps that call one of relaykit's tools, once for each of `inputs`. */
function calling(cli, tool, ...inputs) {
  const deferred = `mcp__relaykit__${tool}`;
  const call = ({ tools }) => {
    const name =
      tools.find((each) => each === tool || (each.includes("relaykit") && each.endsWith(tool))) ??
        deferred;
    return { calls: inputs.map((input) => ({ name, input })) };
  };
  return [...cli.features.loadTool?.(deferred) ?? [], call];
}

/** Sends a prompt to the lead, and allows what the lead itself asks until `done` holds. */
async function allowUntil({ box, name }, prompt, done, ms = DEADLINE_MS) {
  await box.ok("send", name, prompt);
  await until(
    async () => {
      const [request] = await box.json("answer", name);
      if (request) await box.run(["answer", name, "allow", "--request", request.request]);
      else await new Promise((resolve) => setTimeout(resolve, 500 + HANDOFF_MS / 100));
      return done();
    },
    () => `${done}`,
    ms,
  ).catch(async (error) => {
    throw new Error(`${error.message}\n${await box.ok("screen", name)}`);
  });
}

async function nothingIsLeft({ box }) {
  await until(() => processesIn(box.dir).length === 0, () => processesIn(box.dir).join("\n"));
}

Deno.test("through acpx, Claude Code hands a task to Codex", async () => {
  await using cli = await claudeAndCodex();
  const { box, cwd, model } = cli;
  const reply = "Codex made **the file**, café.";
  const message = model.script({ calls: [FEATURES.codex.shell("touch made")] }, { text: reply });
  const prompt = model.script(...calling(cli, "handoff", { agent: "codex", message }), {
    text: "It is done.",
  });
  const acpx = await acpxFor(box, "claude", cwd, ["--delegate"]);
  const run = acpx("--approve-all", "exec", prompt);
  assertEquals((await run.result()).reply, "It is done.");

  const asked = run.process.stdout.split("\n").filter((line) => line.includes("request_permission"))
    .map((line) => JSON.parse(line).params.toolCall);
  const ofWorker = asked.find(({ title }) => /^acp-\w+\.codex-1: /.test(title));
  assertStringIncludes(JSON.stringify(ofWorker), "touch made");
  assert(existsSync(join(cwd, "made")));
  assertStringIncludes(lastResult(cli), reply);
  await nothingIsLeft(cli);
  assertEquals((await box.json("ls")).filter(({ state }) => state !== "ended"), []);
});

Deno.test("two assigned tasks run at once, and report once to a restarted Claude Code", async () => {
  await using cli = await claudeAndCodex();
  const { box, model } = cli;
  const gates = [Promise.withResolvers(), Promise.withResolvers()];
  const jobs = gates.map(({ promise: wait }, at) => ({
    agent: "codex",
    message: model.script({ wait, text: `Result number ${at}.` }),
  }));
  const isAsked = ({ message }) => model.requests.some(({ prompt }) => prompt.trim() === message);
  const prompt = model.script(...calling(cli, "assign", ...jobs), { text: "Assigned." });
  await cli.serve("--delegate");
  await allowUntil(cli, prompt, () => jobs.every(isAsked));
  await box.ok("wait", "claude");

  await box.killHost("claude");
  gates[0].resolve();
  await box.ok("restart", "claude");
  gates[1].resolve();
  const heard = (at) =>
    model.requests.at(-1).conversation.filter(({ text }) => text.includes(`Result number ${at}.`));
  await until(() => heard(0).length > 0 && heard(1).length > 0, "both results", DEADLINE_MS);
  await box.ok("send", "claude", "mock-say last", "--wait");
  assertEquals(heard(0).length, 1);
  assertEquals(heard(1).length, 1);
  await box.ok("stop", "claude");
  await nothingIsLeft(cli);
});

for (const name of RESTARTED_CLIS) {
  Deno.test(`${name} gets a whole page from a handoff, and its cancel ends another`, async () => {
    await using cli = await prepared(name);
    const { box, home, model } = cli;
    const log = installScripted(join(home, ".config"));
    const { mcp, mcpSetup } = findProfile(name);
    if (!mcp && !mcpSetup) {
      const [command, ...args] = [...RELAYKIT, "mcp"];
      cli.features.addServer(cli, { name: "relaykit", command, args, toolTimeoutMs: 86_700_000 });
    } else if (mcpSetup) {
      const command = RELAYKIT.map(shellQuote).join(" ");
      box.write("cli-bin/relaykit", `#!/bin/sh\nexec ${command} "$@"\n`, 0o755);
      assertEquals(await box.program(["sh", "-c", mcpSetup]).exit(DEADLINE_MS), 0);
    }
    await cli.serve("--delegate");
    const handOff = (message) =>
      model.script(...calling(cli, "handoff", { agent: "scripted-exact", message }), {
        text: "Done.",
      });
    const hasResult = (text) => () =>
      model.requests.at(-1)?.conversation.some((said) => said.text.includes(text));

    if (HANDOFF_MS) {
      const prompt = handOff(`mock-slow ${HANDOFF_MS}`);
      await allowUntil(cli, prompt, hasResult("**slow**"), HANDOFF_MS + DEADLINE_MS);
    }
    const word = "w".repeat(PAGE_BYTES);
    await allowUntil(cli, handOff(`mock-say ${word}`), hasResult("call read_worker"));
    assertStringIncludes(model.requests.at(-1).json, `The word is **${word.slice(20)}`);

    const stalls = () => log().some(({ prompt }) => prompt === "mock-stall long");
    await allowUntil(cli, handOff("mock-stall long"), stalls);
    await box.ok("cancel", name);
    const running = async () => (await box.json("ls")).filter(({ state }) => state !== "ended");
    await until(async () => (await running()).length === 1, "the worker to end");
  });
}
