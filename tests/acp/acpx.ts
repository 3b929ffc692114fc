/** The real client `acpx`, with only the sandbox's environment and no network. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { createHash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findExecutable } from "../../lib/terminal/executable.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { installed } from "../agents/install.ts";
import { RELAYKIT } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { textOf } from "./client.ts";
import { checkMessage } from "./schema.ts";

const DEADLINE_MS = 120_000;

function isolation() {
  if (Deno.networkInterfaces().every(({ name }) => name === "lo")) return [];
  return [findExecutable("unshare", "/"), "--net", ...Deno.uid() === 0 ? [] : ["--map-root-user"]];
}

/** Checks relaykit's half of a transcript, and sums up its one prompt. */
function readTranscript(stdout) {
  const messages = stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  const asked = new Map();
  for (const message of messages) {
    const { id, method, result } = message;
    if (/^session\/(update|request_permission)$/.test(method)) checkMessage(message);
    else if (method) asked.set(id, method);
    // acpx adds its own answers to permission requests, and its own errors.
    else if (result && !result.outcome) checkMessage(message, asked.get(id));
  }
  const turn = messages.slice(messages.findIndex(({ method }) => method === "session/prompt"));
  const updates = turn.flatMap(({ params }) => params?.update ?? []);
  const exact = updates.filter(({ _meta }) => _meta.relaykit.source === "exact");
  const stopReason = turn.find(({ result }) => result?.stopReason)?.result.stopReason;
  return { stopReason, reply: textOf(exact), updates };
}

/** Gives a function that starts acpx on `relaykit acp --agent PROFILE FLAGS`. */
export async function acpxFor(box, profile, cwd, flags = []) {
  const agent = [...RELAYKIT, "acp", "--agent", profile, ...flags].map(shellQuote).join(" ");
  const program = [...isolation(), findExecutable("node", "/"), await installed("acpx")];
  const sockets = `/tmp/acpx-${
    createHash("sha256").update(box.env.HOME).digest("hex").slice(0, 10)
  }`;
  box.use({ [Symbol.dispose]: () => rmSync(sockets, { recursive: true, force: true }) });
  // Without --agent, acpx would start a coding agent of its own choice.
  const common = ["--agent", agent, "--cwd", cwd, "--format", "json"];
  return (...args) => {
    const process = box.program([...program, ...common, ...args], { cwd });
    const result = async (code = 0) => {
      assertEquals(await process.exit(DEADLINE_MS), code, process.stdout + process.stderr);
      return readTranscript(process.stdout);
    };
    return { process, result };
  };
}

/** What acpx must complete. The agent replies `replyTo(WORD)` to `mock-say WORD`. */
export function acpxCases(acpx, cwd, replyTo, isStalled) {
  return {
    async "a prompt"() {
      const { stopReason, reply } = await acpx("exec", "mock-say acpx").result();
      assertEquals([stopReason, reply], ["end_turn", replyTo("acpx")]);
    },
    async "an approval"() {
      const run = acpx("--approve-all", "exec", "mock-run allowed");
      const { stopReason, reply, updates } = await run.result();
      assertEquals([stopReason, existsSync(join(cwd, "allowed"))], ["end_turn", true]);
      assertStringIncludes(run.process.stdout, "session/request_permission");
      assertStringIncludes(reply, "The tool has answered.");
      const [call, done] = updates.filter(({ toolCallId }) => toolCallId);
      assertStringIncludes(call.title, "touch allowed");
      assertEquals([call.kind, done.status], ["execute", "completed"]);
    },
    async "a denial"() {
      const { stopReason } = await acpx("--deny-all", "exec", "mock-run denied").result(5);
      assertEquals(stopReason, "end_turn");
      assert(!existsSync(join(cwd, "denied")));
    },
    async "a cancel, and a clean turn after it"() {
      assertEquals(await acpx("sessions", "new").process.exit(DEADLINE_MS), 0);
      try {
        const stalled = acpx("prompt", "mock-stall long");
        await until(isStalled, () => `the prompt: ${stalled.process.stdout}`, DEADLINE_MS);
        assertEquals(await acpx("cancel").process.exit(), 0);
        assertEquals((await stalled.result()).stopReason, "cancelled");
        assertEquals((await acpx("prompt", "mock-say next").result()).reply, replyTo("next"));
      } finally {
        // This ends the process that acpx keeps between prompts.
        await acpx("sessions", "close").process.exit();
      }
    },
  };
}
