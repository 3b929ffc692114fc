import { assertEquals, assertThrows } from "@std/assert";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { WHOLE_RUN } from "../../lib/flows/entries.ts";
import { Refusal } from "../../lib/flows/fault.ts";
import { Journal } from "../../lib/flows/journal.ts";
import { scratch, snapshot } from "./scratch.ts";

const flow = { version: "0.1.0", steps: [{ id: "a", type: "deterministic", command: "true" }] };

function create(dir, name = "journal?#%20.sqlite") {
  const path = join(dir, name);
  Journal.create(path, {
    entry_type: "run.spawned",
    ...WHOLE_RUN,
    payload: { flow, file: "f", cwd: "/" },
  });
  return path;
}

function typesIn(path) {
  using journal = Journal.forReading(path);
  return Array.from(journal.entries(), (entry) => entry.entry_type);
}

function tamper(path, sql) {
  const database = new DatabaseSync(path);
  try {
    database.exec(sql);
  } finally {
    database.close();
  }
}

Deno.test("reading changes no file, whether the writer closed or was killed", () => {
  using closed = scratch();
  using killed = scratch();
  const path = create(closed.dir);
  {
    using journal = Journal.forWriting(path);
    journal.append({ entry_type: "run.parked", ...WHOLE_RUN, payload: {} });
    for (const end of ["", "-wal", "-shm"]) killed.write(`j${end}`, Deno.readFileSync(path + end));
  }
  for (const [{ dir }, journal] of [[closed, path], [killed, join(killed.dir, "j")]]) {
    const before = snapshot(dir);
    assertEquals(typesIn(journal), ["run.spawned", "run.parked"]);
    assertEquals(snapshot(dir), before);
  }
});

Deno.test("the journal is private, and its entries cannot be changed or removed", () => {
  using files = scratch();
  const path = create(files.dir);
  assertEquals(Deno.statSync(path).mode & 0o777, 0o600);
  for (const sql of ["UPDATE entries SET at_ms = 0", "DELETE FROM entries"]) {
    assertThrows(() => tamper(path, sql), Error, "append-only");
  }
});

Deno.test("a newer, damaged or foreign journal is refused", () => {
  using files = scratch();
  const [newer, damaged] = [create(files.dir, "newer"), create(files.dir, "damaged")];
  tamper(newer, "PRAGMA user_version = 2");
  tamper(damaged, "INSERT INTO entries VALUES (2, 'step.completed', 'a', 1, 0, '{}')");
  assertThrows(() => typesIn(newer), Refusal, "upgrade relaykit");
  assertThrows(() => Journal.forWriting(newer), Refusal, "upgrade relaykit");
  assertThrows(() => typesIn(damaged), Refusal, "entry 2 is damaged");
  assertThrows(() => typesIn(files.write("text", "x".repeat(999))), Refusal, "not a database");
  assertThrows(() => typesIn(files.write("empty", "")), Refusal, "not a relaykit journal");
});
