import { assertEquals } from "@std/assert";
import { editorRows } from "../agents/editor_turns.ts";
import { tableRows } from "../agents/scenarios/table.ts";

for (const [page, rows] of [["agents.md", tableRows()], ["acp.md", editorRows()]]) {
  Deno.test(`the table in ${page} is the one that the real CLIs are tested by`, () => {
    const manual = Deno.readTextFileSync(new URL(`../../docs/${page}`, import.meta.url));
    const lines = manual.replace(/ +/g, " ").split("\n");
    const table = lines.slice(lines.indexOf(rows[0]));
    assertEquals(table.slice(0, table.indexOf("")).toSpliced(1, 1), rows);
  });
}
