/**
 * Data that earlier releases stored opens whole. Each folder of `fixtures/released` is a data
 * directory as that commit left it, with what its `inbox` and `flows replay` then printed.
 */
import { assertEquals, assertMatch } from "@std/assert";
import { cpSync, globSync } from "node:fs";
import { join } from "node:path";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { e2e, ROOT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

/** Where the data was made. */
const MADE_IN = "/tmp/fixture";

const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

for (const release of ["a6c41e9", "2c180e2"]) {
  e2e(`the sessions, inboxes, logs and journals of ${release} open whole`, async (box) => {
    const fixture = join(ROOT, "tests/fixtures/released", release);
    const log = installScripted(box.path(".config"));
    cpSync(join(fixture, "data"), box.dataDir, { recursive: true });
    Deno.mkdirSync(box.path("work"));
    for (const file of globSync(join(box.dataDir, "sessions/*/*.json*"))) {
      Deno.writeTextFileSync(file, textOf(file).replaceAll(MADE_IN, box.dir));
    }

    assertMatch(await box.ok("ls", "--all"), /^a +interrupted .*\nended +exited with status 3 /m);
    assertMatch(await box.ok("screen", "ended"), /^héllo\ngo\n/);
    assertEquals(await box.json("inbox", "a"), JSON.parse(textOf(join(fixture, "inbox.json"))));
    assertEquals(
      jsonLines(await box.ok("flows", "replay", "r", "--json")),
      jsonLines(textOf(join(fixture, "replay.jsonl"))),
    );

    const [_header, ...stored] = jsonLines(textOf(join(box.sessionDir("a"), "turns.jsonl")));
    const events = jsonLines(await box.ok("log", "a", "--json"));
    assertEquals(events.length, stored.length);
    events.forEach((event, index) => assertEquals({ ...event, ...stored[index] }, event));

    await box.ok("restart", "--all");
    await box.ok("inbox", "a", "auto");
    await box.ok("wait", "a");
    assertEquals(log()[0].resumed, true);
    assertEquals(log()[0].model, "m");
    const turns = jsonLines(await box.ok("log", "a", "--turns", "--json"));
    assertEquals(turns.map(({ number, prompt, result }) => `${number} ${prompt}: ${result}`), [
      "1 mock-say café: finished",
      "2 mock-run made: finished",
      "3 mock-fail credit: failed",
      "4 mock-say kept: finished",
    ]);
    assertEquals(turns[1].requests[0].summary, "run: touch made");
    assertEquals(turns[1].requests[0].verdict, "unknown");
  });
}
