import { assertEquals } from "@std/assert";
import { tableRows } from "../agents/scenarios/table.ts";

Deno.test("the manual's table of scenarios is the one that is run", () => {
  const manual = Deno.readTextFileSync(new URL("../../docs/agents.md", import.meta.url));
  const rows = manual.replace(/ +/g, " ").match(/^\| Scenario .*\n(\|.*\n)+/m)[0].trim().split(
    "\n",
  );
  assertEquals(rows.toSpliced(1, 1), tableRows());
});
