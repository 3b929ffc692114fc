import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { underLeads } from "../../lib/workers/tree.ts";
import { PAGE_BYTES, pageOf } from "../../lib/workers/wording.ts";

const row = (id, parentId) => ({ name: id, id, state: "running", labels: { parentId } });

Deno.test("a worker is listed under its lead, which takes the place of its tree's first row", () => {
  const rows = [
    row("deep", "mid"),
    row("alone"),
    row("lead"),
    row("mid", "lead"),
    row("lost", "x"),
  ];
  const lines = underLeads(rows, (row) => row).map(({ row, depth }) => `${depth} ${row.name}`);
  assertEquals(lines, ["0 lead", "1 mid", "2 deep", "0 alone", "0 lost"]);
});

Deno.test("whatever the labels say, every session is listed once", () => {
  const parents = fc.array(fc.nat(8), { maxLength: 8 });
  fc.assert(
    fc.property(parents, (numbers) => {
      const rows = numbers.map((parent, id) => row(`${id}`, `${parent}`));
      const listed = underLeads(rows, (row) => row).map(({ row }) => row.name);
      assertEquals(listed.sort(), rows.map(({ name }) => name));
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("the parts of a reply add up to it, and none splits a character", () => {
  const piece = fc.tuple(fc.constantFrom("a", "é", "語", "😀"), fc.nat(3000));
  let cut = 0;
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      const reply = pieces.map(([letter, count]) => letter.repeat(count)).join("");
      const end = { reply, source: "exact", turn: "t" };
      let whole = "";
      for (let more = true; more;) {
        const { text, notes } = pageOf("w", end, whole.length);
        assert(text.isWellFormed() && new TextEncoder().encode(text).length <= PAGE_BYTES);
        whole += text;
        more = notes.length > 0;
        if (more) cut++;
      }
      assertEquals(whole, reply);
    }),
    { seed: 1, numRuns: 100 },
  );
  assert(cut > 10);
});
