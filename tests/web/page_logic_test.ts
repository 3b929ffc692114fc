/** The parts of the page that need no browser. */
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { layOut } from "../../lib/web/page/lanes.ts";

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
