/** One long session with a real CLI. Each case leaves it idle for the next. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { NEVER_ASK_TRUST } from "./clis.ts";
import { FEATURES } from "./features.ts";
import { AFTER_TOOL, BEFORE_TOOL, replyTo } from "./mock_model.ts";
import { processesIn } from "./real_cli.ts";
import { endAfterDenial } from "./scenarios/play.ts";

export const SETTINGS = {
  claude: ".claude/settings.json",
  codex: ".codex/config.toml",
  gemini: ".gemini/settings.json",
  opencode: ".config/opencode/opencode.json",
  copilot: ".copilot/config.json",
  qwen: ".qwen/settings.json",
  continue: ".continue/config.yaml",
  kilo: ".config/kilo/kilo.json",
  pi: ".pi/agent/settings.json",
  kimi: ".kimi-code/config.toml",
};

/** The prompt as the model got it, without the date and the reminder that Copilot puts round it. */
const received = (cli) =>
  cli.asked().replace(/^<current_datetime>.*\n\n|\n\n<system_reminder>[^]*/g, "").trim();

async function cleanTurn(cli, word, before = "") {
  const { result, reply, source } = await cli.client.turn(`mock-say ${word}`);
  assertEquals({ result, reply, source }, {
    result: "finished",
    reply: replyTo(word),
    source: "exact",
  });
  assertEquals(received(cli), `${before}mock-say ${word}`);
}

async function approval(cli, file) {
  const turn = cli.client.prompt(`mock-run ${file}`);
  const request = await cli.client.first("request", turn);
  assertEquals(request.kind, "approval");
  assertStringIncludes(request.text, `touch ${file}`);
  assert(!existsSync(join(cli.cwd, file)));
  return { turn, request, made: () => existsSync(join(cli.cwd, file)) };
}

function hasStreamed({ box, client, name }, words) {
  if (!FEATURES[name].drawsRepliesWhole) return box.screenShows(name, words);
  return client.until(words, () => client.all("text").some(({ text }) => text.includes(words)));
}

async function cancelled(cli, prompt, underWay) {
  const { client } = cli;
  const turn = client.prompt(prompt);
  await client.until("the model's request", () => received(cli) === prompt);
  await underWay?.();
  client.ask({ type: "cancel", turn });
  const { result, cancelledBy } = await client.first("end", turn);
  assertEquals([result, cancelledBy], ["cancelled", "caller"]);
}

export const CASES = {
  async "a message waits while the folder's trust is asked for, and is then answered"(cli) {
    const { box, name, client } = cli;
    const send = box.spawn(["send", name, "mock-say first", "--wait"]);
    if (!NEVER_ASK_TRUST.includes(name)) {
      const request = await client.first("request");
      assertMatch(request.question, /trust/i);
      assertEquals([request.kind, client.all("prompt")], ["dialog", []]);
      await send.waitFor("needs attention", "stderr");
      assertStringIncludes(await box.ok("ls"), "needs attention");
      // Copilot's plain yes lasts only until it is restarted.
      await client.insist(request, name === "copilot" ? "Yes, and remember" : "allow_always");
    }
    assertEquals(await send.exit(120_000), 0, send.stderr);
    assertEquals(send.stdout, `${replyTo("first")}\n`);
    cli.settings = readFileSync(join(cli.home, SETTINGS[name]), "utf8");
  },

  async "20 turns in a row each get their own reply, identical ones too"(cli) {
    const words = Array.from({ length: 20 }, (_, n) => n % 5 < 3 ? "same" : `word${n}`);
    const turns = words.map((word) => cli.client.prompt(`mock-say ${word}`));
    const before = cli.model.requests.length;
    for (const [n, turn] of turns.entries()) {
      const { result, reply, source } = await cli.client.first("end", turn);
      assertEquals([result, reply, source], ["finished", replyTo(words[n]), "exact"]);
      assertEquals(cli.client.all("text", turn).map(({ text }) => text).join(""), reply);
    }
    assertEquals(cli.model.requests.length - before, 20);
  },

  async "a prompt of 12 KB and 200 lines arrives whole"(cli) {
    const line = (n) => `${n + 1}. Line of the long prompt, with café and 漢字 to fill it up`;
    const lines = Array.from({ length: 200 }, (_, n) => line(n)).join("\n");
    const prompt = `${lines}\n\ngrep 'end$' $$ $& $1 mock-say long`;
    assert(prompt.length > 12_000);
    assertEquals((await cli.client.turn(prompt)).reply, replyTo("long"));
    assertEquals(received(cli), prompt);
  },

  async "a prompt that looks like a command, a mention, a menu or keys is only text"(cli) {
    const prompts = [
      ["!touch bang mock-say a", "\\!touch bang mock-say a"],
      [" /help mock-say b", "\\/help mock-say b"],
      ["mock-say c @na"],
      ["mock-say c C:\\"],
      ["mock-say d \x1b[201~\r!touch bang\x03", "mock-say d ␛[201~\n!touch bang␃"],
      ["1. Yes\n2. No\nmock-say e"],
      [`${"a paragraph\n\n".repeat(20)}taller than\nthe box mock-say f`],
    ];
    for (const [prompt, expected = prompt] of prompts) {
      const { result, source } = await cli.client.turn(prompt);
      assertEquals([result, source, received(cli)], ["finished", "exact", expected]);
    }
    assertEquals((await cli.client.turn("exit")).source, "exact");
    assert(!existsSync(join(cli.cwd, "bang")));
  },

  async "an approval that is allowed runs the tool, and the turn goes on"(cli) {
    const { turn, request, made } = await approval(cli, "allowed");
    await cli.client.insist(request, "allow_once");
    const { result, reply, lastMessageAt } = await cli.client.first("end", turn);
    assertEquals([result, reply, made()], ["finished", `${BEFORE_TOOL}\n\n${AFTER_TOOL}`, true]);
    assertEquals(reply.slice(lastMessageAt), AFTER_TOOL);
    const tools = cli.client.all("tool", turn);
    assertEquals(tools.map(({ status }) => status), ["started", "completed"]);
    assertStringIncludes(JSON.stringify(tools[0].input), "touch allowed");
  },

  async "an approval that is denied runs nothing, and the turn ends"(cli) {
    const { turn, request, made } = await approval(cli, "denied");
    await cli.client.insist(request, "reject_once");
    const { result, cancelledBy } = await cli.client.first("end", turn);
    const expected = endAfterDenial(cli);
    assertEquals(result, expected.result);
    assertEquals(cancelledBy, expected.cancelledBy);
    await cleanTurn(cli, "after-denial");
    assert(!made());
  },

  async "a cancel in mid-stream is followed by a clean turn"(cli) {
    const shown = () => hasStreamed(cli, "streamed on 3");
    await cancelled(cli, "mock-stream on", shown);
    await cleanTurn(cli, "after-stream");
  },

  async "a cancel before the first token is followed by a clean turn"(cli) {
    await cancelled(cli, "mock-stall for\nthree\nlines");
    await cleanTurn(cli, "after-stall");
  },

  async "a provider's error fails the turn with its message"(cli) {
    const { code, stderr } = await cli.box.run(["send", cli.name, "mock-fail today", "--wait"]);
    assertEquals(code, 1);
    assertMatch(stderr, /the turn failed: .*mock refuses today/);
    // Kimi Code gives its model the prompt that failed again, in one message with the next.
    await cleanTurn(cli, "after-error", cli.name === "kimi" ? "mock-fail today\n\n" : "");
  },

  async "a person attaches, types a turn and approves it, and a message waits for the draft"(cli) {
    const { box, client, name } = cli;
    const person = await box.attach(name, "drive", { cols: 150, rows: 42 });
    person.type("mock-run theirs");
    await person.waitFor("mock-run theirs");
    await client.until("the draft", () => client.status.draft);
    const send = box.spawn(["send", name, "mock-say queued", "--wait"]);
    await send.waitFor("draft", "stderr");
    person.type("\r");
    const { turn, text } = await client.until(
      "the person's turn",
      () => client.all("prompt").find(({ by }) => by === "person"),
    );
    assertEquals(text.trim(), "mock-run theirs");
    await client.first("request", turn);
    person.type("\r");
    assertEquals((await client.first("end", turn)).result, "finished");
    assert(existsSync(join(cli.cwd, "theirs")));
    assertEquals([await send.exit(90_000), send.stdout], [0, `${replyTo("queued")}\n`]);
    assertEquals(received(cli), "mock-say queued");
    assertEquals(await person.detach(), 0);
  },

  async "the user's settings are unchanged, their hook has run, and no port is open to all"(cli) {
    assertEquals(readFileSync(join(cli.home, SETTINGS[cli.name]), "utf8"), cli.settings);
    assertEquals(
      existsSync(join(cli.home, "own-hook")),
      ["claude", "copilot", "qwen", "kimi"].includes(cli.name),
    );
    const { evidence } = await cli.box.json("agents", "explain", cli.name);
    const address = /127\.0\.0\.1:\d+/.exec(evidence)?.[0];
    assertEquals(!!address, ["opencode", "kilo"].includes(cli.name));
    if (!address) return;
    const response = await fetch(`http://${address}/session`);
    await response.body?.cancel();
    assertEquals(response.status, 401);
  },

  async "after its host is killed, the conversation is resumed and the turn is woken once"(cli) {
    const { name, model } = cli;
    cli.client.prompt("mock-stream cut");
    await hasStreamed(cli, "streamed cut 3");
    assertEquals(cli.client.all("prompt").filter(({ by }) => by === "person").length, 1);
    await cli.crash();
    const client = cli.client = await cli.serve();
    const { turn } = await client.first("prompt");
    const woken = () =>
      name === "kimi" ? received(cli).replace("mock-stream cut\n\n", "") : received(cli);
    await client.until("the wake", () => /^You were restarted[^]*mock-stream cut$/.test(woken()));
    const history = model.requests.at(-1).conversation.map(({ text }) => text);
    assert(history.includes(replyTo("first")));
    client.ask({ type: "cancel", turn });
    await client.first("end", turn);
    await cleanTurn(cli, "resumed");
    assertEquals(client.all("prompt").length, 2);
  },

  async "stop leaves no process"(cli) {
    assert(processesIn(cli.box.dir).length > 0);
    await cli.box.ok("stop", cli.name);
    const left = () => processesIn(cli.box.dir);
    await until(() => left().length === 0, () => `the end of ${left().join("\n")}`);
  },
};
