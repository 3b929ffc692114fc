import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { Ajv2020 } from "ajv/dist/2020.js";
import { existsSync } from "node:fs";
import * as z from "zod";
import { ROUTES } from "../../lib/web/app.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { browserKeys, ORIGIN } from "./push_service.ts";
import { sh } from "../tasks/shop.ts";
import { startFlow, Web, withAgents } from "./server.ts";

/** The operations whose real replies have been checked against their description. */
const checked = new Set();
/** Each takes a tenth of a second to compile. */
const validators = new Map();

/**
 * Gives a function that checks a value against what the OpenAPI document says of an operation. It
 * must fit, and must have no field that the document leaves out.
 */
async function describedBy(web) {
  const document = await web.ok("/openapi.json");
  const ajv = new Ajv2020({ strict: false, code: { optimize: false } });
  const operations = Object.values(document.paths).flatMap(Object.values);
  return (id, value) => {
    const { responses } = operations.find(({ operationId }) => operationId === id);
    const [{ schema }] = Object.values(Object.values(responses)[0].content);
    if (!validators.has(id)) {
      validators.set(id, ajv.compile({ ...schema, components: document.components }));
    }
    const fits = validators.get(id);
    assert(fits(value), `${id}: ${ajv.errorsText(fits.errors)} in ${JSON.stringify(value)}`);
    assertEquals(z.parse(ROUTES.find((route) => route.id === id).gives, value), value, id);
    checked.add(id);
    return value;
  };
}

e2e("an agent is started, prompted, answered, cancelled and stopped over HTTP", async (box, t) => {
  const { web, start, logged } = await withAgents(box);
  const as = await describedBy(web);
  assertEquals(as("start", await start("a")).profile, "scripted-exact");
  as("describe", await web.ok("/openapi.json"));
  assert(as("listAgents", await web.ok("/agents")).agents.includes("scripted"));

  await t.step("a wait gives what send --wait prints, and an id is delivered once", async () => {
    const prompt = { text: "mock-say café", id: "one" };
    const [first, second] = await Promise.all(
      [1, 2].map(() => web.ok("/sessions/a/turns?wait=true", prompt)),
    );
    assertEquals(as("prompt", first), second);
    assertEquals(first, await box.json("send", "a", prompt.text, "--id", "one", "--wait"));
    assertEquals(as("prompt", await web.ok("/sessions/a/turns", prompt)).duplicate, true);
    assertEquals(logged("prompt"), [prompt.text]);
    assertEquals((await web.call("/sessions/a/turns", { text: "other", id: "one" })).status, 409);
    assertMatch(as("screen", await web.ok("/sessions/a/screen")).lines.join(), /The word is caf/);
  });

  await t.step(
    "only the request that was read is answered, and the diff shows the work",
    async () => {
      const reply = web.ok("/sessions/a/turns?wait=true", { text: "mock-run made.txt" });
      const open = await until(async () => as("listRequests", await web.ok("/requests"))[0]);
      assertStringIncludes(open.text, "touch made.txt");
      as("getSession", await web.ok("/sessions/a"));
      as("listSessions", await web.ok("/sessions"));
      const answer = (request, option) => web.call("/sessions/a/answer", { request, option });
      assertEquals((await answer("stale", "allow")).status, 409);
      assertEquals((await answer(open.request, "maybe")).status, 400);
      assertEquals(as("answer", (await answer(open.request, "allow")).body).choice, "Yes");
      const late = await answer(open.request, "deny");
      assertEquals(late.status, 409);
      assertEquals(late.body.code, "already-answered");
      assertMatch(late.body.error, /"Yes" by a script/);
      assertEquals((await reply).result, "finished");
      assertEquals(logged("chose"), ["Yes"]);
      const { files } = as("diff", await web.ok("/sessions/a/diff?turn=2"));
      assertEquals(files, [{ path: "made.txt", change: "added", added: 0, removed: 0 }]);
    },
  );

  await t.step("turns are read as records, and the inbox is steered", async () => {
    const [turn] = as("listTurns", await web.ok("/sessions/a/turns?last=1"));
    assertEquals(turn.requests[0].verdict, "allowed");
    as("allow", await web.ok("/sessions/a/allow", { allowRun: ["git status"] }));
    as("steerInbox", await web.ok("/sessions/a/inbox", { type: "hold" }));
    await web.ok("/sessions/a/turns", { text: "never", id: "held" });
    assertEquals(as("getInbox", await web.ok("/sessions/a/inbox")).messages[0].text, "never");
    await web.ok("/sessions/a/inbox", { type: "drop", id: "held" });
    assertEquals((await web.ok("/sessions/a/inbox", { type: "auto" })).messages, []);
  });

  await t.step("a turn outlasts its wait, and can be cancelled", async () => {
    const prompt = { text: "mock-stream on", id: "long" };
    assertEquals(as("prompt", await web.ok("/sessions/a/turns?timeout=1", prompt)).timedOut, true);
    await box.screenShows("a", "streamed on");
    assertEquals(as("cancel", await web.ok("/sessions/a/cancel", {})).turn, "long");
    assertEquals((await web.ok("/sessions/a/turns?wait=true", prompt)).result, "cancelled");
  });

  await t.step("events resume from any one of them, with none missed or doubled", async () => {
    const live = await web.events("/sessions/a/events");
    await web.ok("/sessions/a/turns?wait=true", { text: "mock-lines 3" });
    assertEquals(as("stop", await web.ok("/sessions/a/stop", {})).reason, "stopped");
    await live.done;
    const log = (await box.ok("log", "a", "--json")).trim().split("\n").map((l) => JSON.parse(l));
    assertEquals(live.seen.map(({ data }) => data), log);
    for (const [at, { id, data }] of live.seen.entries()) {
      as("sessionEvents", data);
      const resumed = await web.events("/sessions/a/events?after=0", { "Last-Event-ID": id });
      await resumed.done;
      assertEquals(resumed.seen, live.seen.slice(at + 1));
    }
  });

  await t.step("stopping the server affects no agent", async () => {
    assertEquals(as("restart", await web.ok("/sessions/a/restart", {})).state, "running");
    await web.events("/events");
    web.process.kill("SIGINT");
    assertEquals(await web.process.exit(), 130);
    assertMatch(await box.ok("send", "a", "mock-say alive", "--wait"), /alive/);
  });
});

e2e("bad input gets a status and a reason, and starts nothing", async (box) => {
  const web = await Web.start(box);
  await web.ok("/sessions", { name: "sh", command: ["sh"] });
  const cases = [
    ["/nothing", undefined, 404, /openapi/],
    ["/sessions/nobody", undefined, 404, /no session "nobody"/],
    ["/sessions/nobody/events", undefined, 404, /no session/],
    ["/sessions/nobody/answer", { request: "1", option: "1" }, 404, /no session/],
    ["/sessions/..%2F..%2Fx/screen", undefined, 400, /not a session name/],
    ["/runs/..%2Fx", undefined, 400, /not a run id/],
    ["/runs/none/events", undefined, 404, /^no run "none"/],
    ["/sessions/sh/turns", {}, 400, /"text" in the body/],
    ["/sessions/sh/turns", { text: "x", wait: true }, 400, /"wait"/],
    ["/sessions/sh/turns?wait=perhaps", { text: "x" }, 400, /"wait" in the query/],
    ["/sessions/sh/turns?wait=true", { text: "touch ran" }, 400, /not an agent/],
    ["/sessions/sh/turns", { text: "é".repeat(600_000) }, 413, /1 MiB/],
    ["/sessions/sh/diff?turn=0", undefined, 400, /"turn"/],
    ["/sessions/sh/terminal", undefined, 426, /WebSocket/],
    ["/sessions/sh/terminal?cols=9&rows=9", undefined, 400, /mode=drive/],
    ["/sessions", { name: "sh", command: ["sh"] }, 409, /"sh"/],
    ["/sessions", { name: "sh", command: ["sh"], promptPattern: "x" }, 409, /"sh" already/],
    ["/sessions", { name: "a/b", command: ["sh"] }, 400, /no '\/'/],
    ["/sessions", { command: ["sh\0"] }, 400, /NUL/],
    ["/sessions", { command: ["sh"], cwd: box.path("gone") }, 409, /gone/],
  ];
  for (const [path, sent, status, reason] of cases) {
    const answer = await web.call(path, sent);
    assertEquals(answer.status, status, `${path}: ${answer.body.error}`);
    assertMatch(answer.body.error, reason);
  }
  const broken = await web.fetch("/sessions/sh/turns", { method: "POST", body: "{" });
  assertMatch((await broken.json()).error, /not JSON/);
  assertEquals(await web.statusOf("/api/sessions/sh/events", { "Last-Event-ID": "x" }), 400);
  assertEquals((await web.ok("/sessions")).map(({ name }) => name), ["sh"]);
  assert(!existsSync(box.path("ran")));
  assertEquals(web.process.stderr, "");
});

e2e("a terminal can be watched and driven, and only a driver types or resizes", async (box) => {
  const web = await Web.start(box);
  await web.ok("/sessions", { name: "sh", command: ["sh", "-c", "echo before; exec sh"] });
  await box.screenShows("sh", "before");
  const viewer = web.socket("/sessions/sh/terminal");
  await until(() => viewer.text.includes("before"));
  viewer.socket.send("echo from-the-viewer\r");

  const driver = web.socket("/sessions/sh/terminal?mode=drive&cols=50&rows=12");
  driver.socket.onopen = () => {
    driver.socket.send("stty ");
    driver.socket.send(new TextEncoder().encode("size\r"));
  };
  await until(() => viewer.text.includes("12 50"), () => viewer.text);
  assertEquals(viewer.news.at(-1), { type: "size", cols: 50, rows: 12 });
  driver.socket.send("exit 3\r");
  await viewer.closed;
  assertEquals(viewer.news.at(-1).code, 3);
  const as = await describedBy(web);
  for (const news of viewer.news) if (news.type !== "ping") as("terminal", news);
  assert(!viewer.text.includes("from-the-viewer"));
});

e2e("a run is followed and answered, and driving its step marks it", async (box) => {
  const web = await Web.start(box);
  const as = await describedBy(web);
  const fleet = await web.events("/events");
  const runner = startFlow(box);
  const { questions: [question] } = await fleet.find(({ questions }) => questions?.length);
  await fleet.find(({ session }) => session?.name === "demo/ask");
  const run = await web.events("/runs/demo/events");
  const step = async (id) =>
    as("getRun", await web.ok("/runs/demo")).steps.find((step) => step.id === id);
  assertEquals((await step("ship")).needs, ["approve", "ask"]);

  const viewer = web.socket("/sessions/demo%2Fask/terminal");
  await until(() => viewer.text.includes("Name?"));
  assertEquals((await step("ask")).human_intervention, false);
  const driver = web.socket("/sessions/demo%2Fask/terminal?mode=drive");
  await until(() => driver.text.includes("Name?"));
  assertEquals((await step("ask")).human_intervention, true);
  driver.socket.send("Ada\r");

  await web.ok("/sessions/demo%2Fapprove/answer", { request: question.request, option: "yes" });
  assertEquals(await runner.exit(), 0, runner.stderr);
  as("runEvents", await run.find(({ status }) => status === "succeeded"));
  await fleet.find(({ runs }) => runs?.[0]?.status === "succeeded");
  await fleet.find(({ type, name }) => type === "removed" && name === "demo/ask");
  for (const { data } of fleet.seen) as("fleetEvents", data);
  const { result } = as("getStep", await web.ok("/runs/demo/steps/build"));
  assertEquals(result.verification, { gate: "output_contains", verdict: "pass" });

  assertEquals((await web.call("/runs/demo/steps/none")).status, 404);
  const again = { request: question.request, option: "no" };
  assertEquals(
    (await web.call("/sessions/demo%2Fapprove/answer", again)).body.code,
    "already-answered",
  );
  assertEquals(as("cancelRun", await web.ok("/runs/demo/cancel", {})).status, "succeeded");

  box.write(
    "red.yaml",
    'version: "0.1.0"\nsteps: [{ id: a, type: deterministic, command: "false" }]',
  );
  assertEquals(as("checkFlow", await web.ok("/flow?file=~/red.yaml")).steps, ["a"]);
  assertEquals((await web.call("/runs", { file: "/dev/stdin" })).status, 400);
  assertEquals(
    as("startRun", await web.ok("/runs", { file: "red.yaml", id: "red" })).run_id,
    "red",
  );
  assertEquals((await box.run(["flows", "wait", "red"])).code, 1);
  as("resumeRun", await web.ok("/runs/red/resume", { decisions: { a: "skip" } }));
  await box.ok("flows", "wait", "red");

  box.write("data/runs/broken/journal.sqlite", "not a journal");
  const statuses = as("listRuns", await web.ok("/runs")).map(({ status }) => status);
  assertEquals(statuses, ["succeeded", "succeeded", "unreadable"]);
});

e2e("past turns are recapped and searched, and a browser can ask to be pushed to", async (box) => {
  const { web, start } = await withAgents(box);
  const as = await describedBy(web);
  await start("a");
  await web.ok("/sessions/a/turns?wait=true", { text: "mock-say 100%" });
  await web.ok("/sessions/a/stop", {});
  const { sessions } = as("recap", await web.ok("/recap?session=a"));
  assertEquals(sessions[0].turns[0].prompt, "mock-say 100%");
  assertEquals((await web.ok(`/recap?since=${Date.now() + 1000}`)).sessions, []);
  assertEquals(as("search", await web.ok("/search?text=SAY+100%25")).count, 1);
  assertEquals((await web.call("/search?text=+")).status, 400);

  assertMatch(as("pushKey", await web.ok("/push/key")).key, /^B[\w-]{86}$/);
  const [{ keys }, endpoint] = [await browserKeys(), `${ORIGIN}/device`];
  assertEquals((await web.call("/push/subscribe", { keys, endpoint: web.origin })).status, 400);
  assert(as("subscribe", await web.ok("/push/subscribe", { keys, endpoint })).subscribed);
  assert(!as("unsubscribe", await web.ok("/push/unsubscribe", { endpoint })).subscribed);
});

e2e("a task is reviewed, undone, forked and landed over HTTP", async (box) => {
  const { web, start } = await withAgents(box);
  const as = await describedBy(web);
  sh(box.path("repo"), "git config user.name T; git config user.email t@t");
  const command = ["sh", "-c", 'while printf "ask> "; read -r line; do eval "$line"; done'];
  await start("a", { worktree: true, command, promptPattern: "ask> $" });
  await web.ok("/sessions/a/turns?wait=true", {
    text: "touch one two .key; echo .key >.gitignore",
  });
  const { files, patch } = await web.ok("/sessions/a/diff?base=true&path=t*&form=none");
  assertEquals(files.map(({ path }) => path), ["two"]);
  assertEquals(patch, "");
  assertEquals(as("blame", await web.ok("/sessions/a/blame?path=notes.txt"))[0].turn, null);
  assertEquals((await web.call("/sessions/a/blame?path=../x")).status, 400);
  assertEquals(as("undo", await web.ok("/sessions/a/undo", { turn: 1 })).files.length, 3);
  as("undo", await web.ok("/sessions/a/undo", { redo: true }));
  assertEquals(as("fork", await web.ok("/sessions/a/fork", { name: "b" })).session.name, "b");
  assertEquals((await web.call("/sessions/a/fork", { name: "b" })).status, 409);
  assertEquals(as("planLanding", await web.ok("/sessions/a/land")).uncommitted, 3);
  const failed = await web.call("/sessions/a/land", { check: "echo no; false" });
  assertEquals(failed.status, 409);
  assertEquals(failed.body.code, "check-failed");
  assertMatch(failed.body.output, /\nno\n$/);
  assertMatch(failed.body.prompt, /make it pass/);
  assertEquals((await web.call("/sessions/a/land", { pr: true, squash: true })).status, 400);
  assertMatch(as("land", await web.ok("/sessions/a/land", {})).removed.trash, /trash/);
  assertEquals(as("getSession", await web.ok("/sessions/a")).landed.into, "main");
});

Deno.test("the tests above have checked every operation against its description", () => {
  assertEquals(ROUTES.map(({ id }) => id).filter((id) => !checked.has(id)), []);
});
