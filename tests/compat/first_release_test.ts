/** Programs, hosts and data of the first release keep working with this one. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AcpClient } from "../acp/client.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { e2e, RELAYKIT, ROOT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { firstRelease, firstReleaseTree } from "./first_release.ts";

const SERVE = ["sidechannel", "serve", "--detach", "--name", "a", "--agent", "scripted-exact"];

/** Gives a function that runs a command of the first release, which must succeed, for its stdout. */
function oldIn(box) {
  installScripted(box.path(".config"));
  return async (...args) => {
    const command = box.program([...firstRelease(), ...args]);
    assertEquals(await command.exit(90_000), 0, `${args.join(" ")}: ${command.stderr}`);
    return command.stdout;
  };
}

e2e("its live hosts answer today's commands", async (box) => {
  const old = oldIn(box);
  await old(...SERVE);
  assertEquals(await box.ok("send", "a", "mock-say one", "--wait"), "The word is **one**.\n");
  await box.ok("send", "a", "mock-run made");
  await box.ok("wait", "a", "--for", "attention");
  assertMatch(await box.ok("ls"), /a +needs attention .*asks: Do you want to proceed/);
  await box.ok("answer", "a", "allow");
  await box.ok("wait", "a");
  assert(existsSync(box.path("made")));

  const inside = ["unshare", "--map-root-user", "--pid", "--fork", ...RELAYKIT];
  assertEquals(await box.program([...inside, "send", "a", "mock-stream on"]).exit(), 0);
  await box.screenShows("a", "streamed on 1");
  await box.ok("cancel", "a");
  const editor = await AcpClient.start(box, ["--join", "a"]);
  assertEquals(await editor.reply(await editor.open(), "mock-say two"), "The word is **two**.");
  assertMatch(await box.ok("log", "a"), /one\*\*[^]*answered "Yes"[^]*cancelled[^]*two\*\*/);
  assertEquals((await box.json("stop", "a")).reason, "stopped");
});

e2e("its commands work on today's host, and its JSON has only gained fields", async (box) => {
  const old = oldIn(box);
  for (const word of ["apple", "pear"]) {
    await box.ok(...SERVE);
    await box.ok("send", "a", "mock-say new", "--wait");
    const send = ["send", "a", `mock-say ${word}`, "--id", "job", "--wait", "--json"];
    const reply = JSON.parse(await old(...send));
    assertEquals(reply.reply, `The word is **${word}**.`);
    assertEquals(JSON.parse(await box.ok(...send)), reply);
    assertMatch(await old("screen", "a"), new RegExp(word));
    assertEquals(
      JSON.parse(await old("inbox", "a", "hold", "--json")),
      await box.json("inbox", "a"),
    );
    const [[was], [is]] = [JSON.parse(await old("ls", "--json")), await box.json("ls")];
    for (const field of Object.keys(was)) assertEquals(is[field], was[field], field);
    await old("stop", "a");
  }
  assertEquals(await old("prune"), "removed a\n");
});

e2e("its inboxes, turn logs and journals open whole", async (box) => {
  const old = oldIn(box);
  await old(...SERVE, "--model", "m");
  await old("send", "a", "mock-say before", "--wait");
  await old("inbox", "a", "hold");
  await old("send", "a", "mock-say café", "--id", "kept");
  await box.killHost("a");
  assertEquals(await box.json("inbox", "a"), JSON.parse(await old("inbox", "a", "--json")));
  const stored = textOf(join(box.sessionDir("a"), "turns.jsonl")).trim().split("\n").slice(1);
  const shown = (await box.ok("log", "a", "--json")).trim().split("\n").map((line) => {
    const { seq: _seq, from: _from, ...event } = JSON.parse(line);
    return event;
  });
  assertEquals(shown, stored.map((line) => JSON.parse(line)));

  await box.ok("restart", "--all");
  await box.ok("inbox", "a", "auto");
  await until(async () => (await box.ok("log", "a")).includes("> mock-say café\nThe word"));
  assertMatch(textOf(box.path(".config/scripted.log")), /"resumed":true/);

  const steps = [{ id: "hi", type: "deterministic", command: "echo héllo" }];
  await old(
    "flows",
    "run",
    box.write("f.json", JSON.stringify({ version: "0.1.0", steps })),
    "--run-id",
    "r",
  );
  const replay = ["flows", "replay", "r", "--json"];
  assertMatch(await old(...replay), /héllo/);
  assertEquals(await box.ok(...replay), await old(...replay));
});

e2e("its embedding example runs unchanged on today's library", async (box) => {
  box.write("examples/embed.ts", textOf(join(firstReleaseTree(), "examples/embed.ts")));
  box.write("mod.ts", `export * from ${JSON.stringify(join(ROOT, "mod.ts"))};`);
  const example = box.program([Deno.execPath(), "run", "-Aq", "examples/embed.ts"]);
  assertEquals(await example.exit(), 0, example.stderr);
  assertMatch(example.stdout, /\n42\nThe shell exited with status 0/);
});
