import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { diffsInPatch } from "../../lib/agent/evidence/patch.ts";

const patch = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
const command = (body) => `apply_patch <<'E'\n${patch(body)}\nE`;

Deno.test("each hunk of a patch is a diff with the lines on both sides", async () => {
  const line = fc.tuple(fc.constantFrom(" ", "-", "+"), fc.stringMatching(/^[a-z*@ ]{0,8}$/));
  const hunks = fc.array(fc.array(line, { minLength: 1 }), { minLength: 1 });
  const side = (hunk, other) =>
    hunk.filter(([sign]) => sign !== other).map(([, text]) => `${text}\n`).join("");
  const property = fc.property(hunks, fc.constantFrom(patch, command), (hunks, wrap) => {
    const rows = hunks.flatMap((hunk) => ["@@", ...hunk.map((parts) => parts.join(""))]);
    assertEquals(
      diffsInPatch(wrap(["*** Update File: a.txt", ...rows].join("\n")), "/p"),
      hunks.map((hunk) => ({
        path: "/p/a.txt",
        oldText: side(hunk, "+"),
        newText: side(hunk, "-"),
      })),
    );
  });
  await fc.assert(property, { seed: 1 });
});

Deno.test("a command that could do more than apply a patch is no edit", () => {
  const add = "*** Add File: a\n+text";
  assertEquals(diffsInPatch(command(add), "/p"), [{
    path: "/p/a",
    oldText: null,
    newText: "text\n",
  }]);
  const more = [
    `${command(add)}\nrm -r src`,
    `rm -r src; ${command(add)}`,
    command(`${add}\nE\nrm -r src`),
    command(add).replace("'E'", "E"),
  ];
  assertEquals(more.filter((text) => diffsInPatch(text, "/p")), []);
});
