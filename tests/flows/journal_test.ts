import { assert, assertEquals, assertThrows } from "@std/assert";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { WHOLE_RUN } from "../../lib/flows/journal/entries.ts";
import { Refusal } from "../../lib/flows/file/fault.ts";
import { Journal } from "../../lib/flows/journal/journal.ts";
import { yieldToEventLoop } from "../../lib/wait.ts";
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

/** A journal of two entries in `closed`. `killed` gets it as `j`, as a killed writer would leave it. */
function parkedIn(closed, killed) {
  const path = create(closed.dir);
  using journal = Journal.forWriting(path);
  journal.append({ entry_type: "run.parked", ...WHOLE_RUN, payload: {} });
  for (const end of ["", "-wal", "-shm", "-seal"]) {
    killed.write(`j${end}`, Deno.readFileSync(path + end));
  }
  return path;
}

function typesIn(path) {
  using journal = Journal.forReading(path);
  return Array.from(journal.entries(), (entry) => entry.entry_type);
}

function passingWriter(path, count) {
  const script = fileURLToPath(new URL("passing_writer.ts", import.meta.url));
  const args = ["run", "-A", "--no-check", script, path, `${count}`];
  return new Deno.Command(Deno.execPath(), { args }).spawn();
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
  const path = parkedIn(closed, killed);
  for (const [{ dir }, journal] of [[closed, path], [killed, join(killed.dir, "j")]]) {
    const before = snapshot(dir);
    assertEquals(typesIn(journal), ["run.spawned", "run.parked"]);
    assertEquals(snapshot(dir), before);
  }
});

Deno.test("a writer killed just after the header of its log leaves a journal that opens", () => {
  using live = scratch();
  using killed = scratch();
  const path = create(live.dir);
  killed.write("j-seal", Deno.readFileSync(`${path}-seal`));
  const parked = { entry_type: "run.parked", ...WHOLE_RUN, payload: {} };
  {
    using journal = Journal.forWriting(path);
    journal.append(parked);
    for (const end of ["", "-shm"]) killed.write(`j${end}`, Deno.readFileSync(path + end));
    killed.write("j-wal", Deno.readFileSync(`${path}-wal`).subarray(0, 32));
  }
  const copy = join(killed.dir, "j");
  assertEquals(typesIn(copy), ["run.spawned"]);
  {
    using journal = Journal.forWriting(copy);
    journal.append(parked);
  }
  assertEquals(typesIn(copy), ["run.spawned", "run.parked"]);
});

Deno.test("a reader is not refused because a writer comes or goes at that moment", async () => {
  using files = scratch();
  const path = create(files.dir);
  await using writer = passingWriter(path, 200);
  let ended;
  writer.status.then((status) => ended = status);
  for (let known = 1; !ended; await yieldToEventLoop()) {
    const count = typesIn(path).length;
    assert(count >= known, `${count} entries after ${known}`);
    known = count;
  }
  assertEquals([ended.code, typesIn(path).length], [0, 201]);
});

Deno.test("a reader that stays holds up no writer, and sees the journal as it found it", async () => {
  using closed = scratch();
  using killed = scratch();
  const path = parkedIn(closed, killed);
  for (const journal of [path, join(killed.dir, "j")]) {
    {
      using reader = Journal.forReading(journal);
      const found = [...reader.entries()];
      assertEquals((await passingWriter(journal, 3).status).code, 0);
      assertEquals([...reader.entries()], found);
    }
    assertEquals(typesIn(journal).length, 5);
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
  tamper(newer, "PRAGMA user_version = 4");
  tamper(damaged, "INSERT INTO entries VALUES (2, 'step.completed', 'a', 1, 0, '{}')");
  assertThrows(() => typesIn(newer), Refusal, "upgrade relaykit");
  assertThrows(() => Journal.forWriting(newer), Refusal, "upgrade relaykit");
  assertThrows(() => typesIn(damaged), Refusal, "entry 2 is damaged");
  assertThrows(() => typesIn(files.write("text", "x".repeat(999))), Refusal, "not a database");
  assertThrows(() => typesIn(files.write("empty", "")), Refusal, "not a relaykit journal");
});

Deno.test("with any byte of any file flipped, a killed writer's journal is whole or refused", () => {
  using live = scratch();
  const path = create(live.dir);
  using journal = Journal.forWriting(path);
  for (let i = 0; i < 3; i++) {
    journal.append({ entry_type: "run.parked", ...WHOLE_RUN, payload: {} });
  }
  const whole = [...journal.entries()];
  const ends = ["", "-wal", "-shm", "-seal"];
  const seen = { whole: 0, refused: 0 };
  for (const damaged of ends) {
    const bytes = Deno.readFileSync(path + damaged);
    const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
    for (const at of used.filter((_, index) => index % 23 === 0)) {
      using copy = scratch();
      for (const end of ends) copy.write(`j${end}`, Deno.readFileSync(path + end));
      copy.write(`j${damaged}`, bytes.with(at, bytes[at] ^ 1));
      try {
        using reopened = Journal.forWriting(join(copy.dir, "j"));
        assertEquals([...reopened.entries()], whole, `byte ${at} of j${damaged}`);
        seen.whole++;
      } catch (error) {
        if (!(error instanceof Refusal) || damaged === "-seal") throw error;
        seen.refused++;
      }
    }
  }
  assert(seen.whole > 5 && seen.refused > 5, JSON.stringify(seen));
});
