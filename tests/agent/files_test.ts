import { assertEquals, assertThrows } from "@std/assert";
import { join } from "node:path";
import * as fc from "fast-check";
import { BUILT_IN } from "../../lib/agent/clis/built_in.ts";
import { BUILT_IN_PROFILES } from "../../lib/agent/clis/catalogue.ts";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { Tail } from "../../lib/agent/evidence/tail.ts";
import { readHistory, TurnLog } from "../../lib/store/turn_log.ts";
import { encode } from "../../lib/bytes.ts";
import { Failure } from "../../lib/failure.ts";

function withDir(name, body) {
  Deno.test(name, async () => {
    const dir = Deno.makeTempDirSync();
    try {
      await body(dir);
    } finally {
      Deno.removeSync(dir, { recursive: true });
    }
  });
}

function load(dir, name, text) {
  Deno.writeTextFileSync(join(dir, `${name}.jsonc`), text);
  return findProfile(name, dir);
}

withDir("a profile with a BOM, CRLF, comments and trailing commas reads as a clean one", (dir) => {
  const clean = load(dir, "a", '{"command": ["é"], "screen": {"prompt": "> $"}}');
  const saved =
    '\ufeff// mine\r\n\r\n{"command": ["é",], /* c */\r\n"screen": {"prompt": "> $"},}\r\n';
  assertEquals(load(dir, "a", saved), clean);
});

withDir("a user's file is laid over the built-in profile, and null takes a field away", (dir) => {
  const { screen, keys } = findProfile("claude", dir);
  const own = load(dir, "claude", '{"evidence": null, "screen": {"working": "busy"}}');
  assertEquals([own.evidence, own.screen, own.keys], [
    undefined,
    { ...screen, working: /busy/ },
    keys,
  ]);
  const other = load(dir, "work", '{"extends": "codex", "keys": {"commands": null}}');
  assertEquals([other.name, other.evidence, other.keys.commands], ["work", "codex", null]);
});

withDir("a faulty profile is refused with its file and its fault", (dir) => {
  for (
    const [text, fault] of [
      ["", "a.jsonc:1:1: not valid JSONC"],
      ['{\r\n  "é": tru }', "a.jsonc:2:8: not valid JSONC: unexpected tru"],
      ["[]", "one JSON object"],
      ['{"version": 2}', "upgrade relaykit"],
      ['{"extends": "nobody"}', '"extends" must be one of claude'],
      ['{"extends": "codex", "comand": []}', 'unknown field "comand"'],
      ['{"extends": "codex", "command": "codex"}', '"command" must be given, as array'],
      ['{"extends": "codex", "model": ["-m"]}', '"model" must hold {model}'],
      ['{"extends": "codex", "screen": {"working": "("}}', '"screen.working" is not valid'],
      ['{"extends": "codex", "screen": {"input": "x"}}', "needs a group (?<draft>...)"],
      ['{"command": ["x"], "screen": {}}', "needs either prompt or input"],
      ["[".repeat(60_000), "a.jsonc"],
      [" ".repeat(70_000), "up to 64 KiB"],
    ]
  ) assertThrows(() => load(dir, "a", text), Failure, fault);
});

withDir("a tail yields each line once, wherever the writes are cut", async (dir) => {
  const values = fc.array(fc.string({ unit: "grapheme" }), { maxLength: 6 });
  const property = fc.property(values, fc.integer({ min: 1, max: 9 }), (values, size) => {
    const path = join(dir, crypto.randomUUID());
    const bytes = encode(values.map((value) => `${JSON.stringify(value)}\r\n`).join(""));
    const tail = new Tail(path);
    const read = [...tail.read()];
    for (let at = 0; at < bytes.length; at += size) {
      Deno.writeFileSync(path, bytes.subarray(at, at + size), { append: true });
      read.push(...tail.read());
    }
    assertEquals(read, values);
  });
  await fc.assert(property, { seed: 5, numRuns: 50 });
});

withDir("a tail starts again when its file is rewritten", (dir) => {
  const tail = new Tail(join(dir, "f"));
  const after = (text) => (Deno.writeTextFileSync(join(dir, "f"), text), [...tail.read()]);
  assertEquals([after("1\n2\n"), after("1\n3\n4\n")], [[1, 2], [1, 3, 4]]);
});

withDir("a turn log outlasts a torn line, and a newer one is refused", (dir) => {
  const header = { session: "s", agent: {}, command: [], cwd: "/" };
  const path = join(dir, "turns.jsonl");
  new TurnLog(dir, header, false).append({ type: "prompt", turn: "a", text: "hi", by: "caller" });
  Deno.writeTextFileSync(path, '{"type":"end","tu', { append: true });
  new TurnLog(dir, { ...header, session: "t" }, true)
    .append({ type: "turn", turn: "a", state: "working" });
  const history = readHistory(dir);
  assertEquals(history.header.session, "t");
  assertEquals(history.turns.open.map(({ id }) => id), ["a"]);
  assertEquals(history.turns.lastSubmitted.prompt, "hi");
  Deno.writeTextFileSync(path, '{"version":2}\n');
  assertThrows(() => readHistory(dir), Failure, "upgrade relaykit");
});

Deno.test("the catalogue of profiles agrees with the code of their CLIs", () => {
  assertEquals([...BUILT_IN_PROFILES.keys()], [...BUILT_IN.keys()]);
  for (const [name, cli] of BUILT_IN) {
    assertEquals(findProfile(name, "/nonexistent").mcp, cli.addMcpServers && name, name);
  }
});
