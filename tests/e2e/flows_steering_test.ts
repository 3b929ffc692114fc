import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import {
  assertExit,
  assertRefused,
  command,
  completions,
  crash,
  entries,
  flow,
  replay,
  resume,
  socketOf,
  statuses,
} from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const turn = (id, instruction, more) => ({ id, type: "agent", instruction, ...more });
const field = (log, name) => log().flatMap((entry) => entry[name] ?? []);
const DETACH = "\x1dd";

/** Starts a flow of scripted agents, and waits until its step `work` has had its prompt. */
async function start(box, ...steps) {
  const log = installScripted(box.path(".config"));
  const runner = box.spawn(flow(box, steps, { cli: "scripted-exact" }));
  await socketOf(runner, "work");
  await until(() => field(log, "prompt").length > 0);
  const session = await new LocalSessions(box.dataDir, { kind: "person" }).open("r/work");
  return { log, runner, session };
}

async function enter(person, text) {
  person.type(text);
  await person.waitFor(`> ${text}`);
  person.type("\r");
}

async function requestOf(session) {
  for await (const { request } of session.watch()) if (request) return request;
}

e2e(
  "Esc keeps a step open for a correction, and the step ends when its driver leaves",
  async (box) => {
    const { runner } = await start(box, turn("work", "mock-stream wrong"));
    const person = await box.attach("r/work");
    await person.waitFor("streamed wrong 2");
    person.type("\x1b");
    await person.waitFor("interrupted: type a correction");
    await enter(person, "mock-say right");
    await person.waitFor("detach to end the step");
    await runner.waitFor("work waits: the step ends when its driver detaches", "stderr");
    assertMatch(await box.ok("flows", "status", "r"), /running .*ends when its driver detaches/);
    await enter(person, "mock-say more");
    await person.waitFor("The word is more.");
    person.type(DETACH);
    assertEquals(await runner.exit(), 0);
    assertEquals(completions(box, "work")[0].human_intervention, true);
    assertRefused(await replay(box), "human_influenced_run");
    const { stdout } = await replay(box, "--allow-human-influenced");
    assertMatch(stdout, /The word is \*\*right\*\*\.\n.*\n.*The word is \*\*more\*\*/);
    assert(!stdout.includes("streamed wrong"));
  },
);

e2e(
  "an interrupted step with nobody there asks for attention, even with no runner",
  async (box) => {
    const { runner, session } = await start(box, turn("work", "mock-stream wrong"));
    await box.screenShows("r/work", "streamed wrong 2");
    await session.cancel();
    await runner.waitFor("work needs attention: it was interrupted", "stderr");
    await crash(runner);
    assertEquals((await statuses(box)).work, "running");
    assertStringIncludes(await box.ok("send", "r/work", "mock-say right", "--wait"), "**right**");
    assertExit(await resume(box, "--allow-human-influenced"), 0);
  },
);

e2e("an interrupted step that gets no correction never succeeds", async (box) => {
  const { runner, session } = await start(box, turn("work", "mock-stream wrong"));
  await box.screenShows("r/work", "streamed wrong 2");
  await session.cancel();
  await runner.waitFor("needs attention", "stderr");
  await session.type("\x03");
  assertEquals(await runner.exit(), 1);
});

e2e(
  "messages sent in mid-turn are delivered before the step ends, even from a held inbox",
  async (box) => {
    const { runner, session, log } = await start(box, turn("work", "mock-run made"));
    const { request } = await requestOf(session);
    await box.ok("inbox", "r/work", "hold");
    await box.ok("send", "r/work", "mock-say second");
    await box.ok("send", "r/work", "mock-say third");
    await session.answer(request, "1");
    await runner.waitFor("needs attention: a message in its inbox is undelivered", "stderr");
    await box.ok("inbox", "r/work", "auto");
    assertEquals(await runner.exit(), 0);
    assertEquals(field(log, "prompt"), ["mock-run made", "mock-say second", "mock-say third"]);
    assertMatch(
      (await replay(box, "--allow-human-influenced")).stdout,
      /has answered[^]*second[^]*third/,
    );
  },
);

e2e("a message sent as a step ends is either delivered or refused", async (box) => {
  const { runner, session, log } = await start(box, turn("work", "mock-slow 300"));
  const accepted = [];
  // Each gap is longer than the last, so that one of them spans the moment at which the step ends.
  for (let gapMs = 0;; gapMs += 5) {
    const text = `mock-say ${gapMs}`;
    const sent = await session.prompt(text).catch((error) => assertMatch(error.message, /ended/));
    if (!sent) break;
    accepted.push(text);
    await until(() => field(log, "prompt").includes(text), `${text} to be delivered`);
    await new Promise((resolve) => setTimeout(resolve, gapMs * gapMs));
  }
  assertEquals(await runner.exit(), 0);
  assert(accepted.length > 0);
  assertEquals(field(log, "prompt").slice(1), accepted);
});

e2e(
  "a draft holds a step open, and quitting the agent then keeps its finished work",
  async (box) => {
    const { runner, session } = await start(box, turn("work", "mock-run made"));
    const { request } = await requestOf(session);
    const person = await box.attach("r/work");
    await box.ok("inbox", "r/work", "hold");
    await session.prompt("mock-say second", { id: "m" });
    await session.answer(request, "1");
    await person.waitFor("a message waits");
    person.type("half a thought");
    await person.waitFor("> half a thought");
    await box.ok("inbox", "r/work", "drop", "m");
    await person.waitFor("detach to end the step");
    person.type("\x03\x03");
    assertEquals(await runner.exit(), 0);
  },
);

e2e("a message that was sent before a turn failed is kept, and the step fails", async (box) => {
  const { runner, session, log } = await start(box, turn("work", "mock-run made"));
  const { request } = await requestOf(session);
  await session.prompt("mock-fail today");
  await session.prompt("mock-say unaware");
  await session.answer(request, "1");
  assertEquals(await runner.exit(), 1);
  assertEquals(field(log, "prompt").at(-1), "mock-fail today");
  const { messages } = await session.inbox();
  assertEquals(messages.map(({ text }) => text), ["mock-fail today", "mock-say unaware"]);
});

e2e("chosen options are journaled once, with who chose, and mark nothing", async (box) => {
  const { runner, session } = await start(box, turn("work", "mock-twice made"));
  const first = await requestOf(session);
  await runner.waitFor("does not mark the step: relaykit answer r/work", "stderr");
  await box.ok("answer", "r/work", "allow", "--request", first.request);
  const approvals = () => entries(box).filter(({ entry_type }) => entry_type === "step.approval");
  await until(() => approvals().length === 1);
  await crash(runner);
  const second = await requestOf(session);
  await session.answer(second.request, "2", { from: { kind: "editor" } });
  await session.gone();

  assertExit(await resume(box), 0);
  assert(existsSync(box.path("made")));
  const [one, two, ...others] = approvals().map(({ payload }) => payload);
  assertEquals(others, []);
  assertEquals(one, {
    request: first.request,
    text: first.text,
    option: "1",
    label: "Yes",
    kind: "allow_once",
    by: "a script",
  });
  assertEquals(two.by, "an editor");
  assertMatch(
    await box.ok("flows", "replay", "r"),
    /work: "Yes" was chosen, by a script\n.*\n.*touch made/,
  );
});

e2e("an answer with free text marks the step", async (box) => {
  const { runner, session } = await start(box, turn("work", "mock-run made"));
  const { request } = await requestOf(session);
  await session.answer(request, "1", { text: "and be quick" }).catch(() =>
    session.answer(request, "1")
  );
  assertEquals(await runner.exit(), 0);
  assertEquals(completions(box, "work")[0].human_intervention, true);
});

e2e("steps go on in one conversation, one at a time, in its directory", async (box) => {
  box.write("sub/file", "");
  const { runner, log } = await start(
    box,
    turn("work", "mock-say one", { cwd: "sub", model: "large" }),
    command("no", "exit 1", { onNonZero: "record" }),
    turn("skipped", "mock-say never", { continue: "work", when: { step: "no", passed: true } }),
    turn("each", "mock-slow 200", { continue: "skipped", forEach: [1, 2] }),
    turn("other", "mock-say other", { resume: "an-id", dependsOn: ["each"] }),
  );
  assertEquals(await runner.exit(), 0);
  const [first, ...later] = log().filter(({ started }) => started);
  const continued = { ...first, resumed: true };
  assertEquals(first.cwd, box.path("sub"));
  assertEquals(later, [continued, continued, { started: "an-id", resumed: true, cwd: box.dir }]);
  const items = entries(box).filter(({ step_id }) => /^each\./.test(step_id));
  assertEquals(items.map(({ step_id }) => step_id), ["each.1", "each.1", "each.2", "each.2"]);
  assertEquals(completions(box, "work")[0].conversation, first.started);
});
