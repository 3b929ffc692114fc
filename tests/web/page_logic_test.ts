/** The parts of the page that need no browser. */
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { layOut } from "../../lib/web/page/lanes.ts";
import { partsOf, Transcript } from "../../lib/web/page/turns.ts";

Deno.test("following the lanes of any graph gives back exactly its edges", () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 12 })
    .map((picks) =>
      picks.map((own, at) => (
        { id: `s${at}`, needs: at === 0 ? [] : [...new Set(own.map((pick) => `s${pick % at}`))] }
      ))
    ).chain((nodes) => fc.shuffledSubarray(nodes, { minLength: nodes.length }));
  let widest = 0;
  fc.assert(
    fc.property(graphs, (nodes) => {
      const rows = layOut(nodes);
      assertEquals(rows.length, nodes.length);
      let lanes = new Map();
      for (const { node, lane, from, through, goesOn } of rows) {
        assertEquals(from.map((each) => lanes.get(each)), node.needs);
        assert(!through.includes(lane));
        lanes = new Map(through.map((each) => [each, lanes.get(each)]));
        if (goesOn) lanes.set(lane, node.id);
        widest = Math.max(widest, lanes.size);
      }
      assertEquals(lanes.size, 0);
    }),
    { seed: 18 },
  );
  assert(widest >= 4);
});

function partsFrom(...events) {
  const transcript = new Transcript();
  const prompt = { type: "prompt", text: "go" };
  for (const [seq, event] of [prompt, ...events].entries()) {
    transcript.add({ turn: "t", source: "exact", from: { kind: "self" }, seq, ...event });
  }
  return partsOf(transcript.turns[0]).slice(1).map((part) => part.text ?? part.status ?? part.type);
}

Deno.test("a turn shows each tool call once, and no text that was taken back", () => {
  const parts = partsFrom(
    { type: "text", text: "First" },
    { type: "tool", id: "1", status: "started" },
    { type: "text", text: "Cut o" },
    { type: "retract", keep: 5 },
    { type: "tool", id: "1", status: "completed" },
    { type: "text", text: "Who" },
    { type: "text", text: "le" },
    { type: "end", reply: "FirstWhole" },
  );
  assertEquals(parts, ["First", "completed", "Whole", "end"]);
});

Deno.test("a reply read from the screen replaces what was read on the way", () => {
  const source = "screen";
  const parts = partsFrom({ type: "text", text: "hal", source }, {
    type: "end",
    reply: "all",
    source,
  });
  assertEquals(parts, ["all", "end"]);
});
