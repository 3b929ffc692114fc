import { assertEquals, assertRejects } from "@std/assert";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { Failure } from "../../lib/failure.ts";
import { readCast } from "../../lib/terminal/cast_reader.ts";
import { scratch } from "../flows/scratch.ts";
import { e2e } from "../support/sandbox.ts";

const FIRST = { version: 1, width: 40, height: 5, stdout: [[0.25, "one"], [1, "twö"]] };
const RECORDINGS = {
  "version 1": JSON.stringify(FIRST, null, 2),
  "version 1 on one line": JSON.stringify(FIRST),
  "version 2": `{"version":2,"width":40,"height":5,"idle_time_limit":null,"env":{"TERM":null}}
[0.25,"o","one"]\n[0.5,"i","x"]\n[1.25,"o","twö"]`,
  "version 3": `{"version":3,"term":{"cols":40,"rows":5,"type":null}}
# note\n[0.25,"o","one"]\n[0.5,"m",""]\n[0.5,"o","twö"]\n[0.1,"x",0]\n`,
};

async function eventsOf(content, name = "a.cast") {
  using files = scratch();
  return await Array.fromAsync(readCast(files.write(name, content)));
}

for (const [what, text] of Object.entries(RECORDINGS)) {
  Deno.test(`${what} reads the same however it was saved`, async () => {
    const forms = [
      [text],
      [`\ufeff${text.replaceAll("\n", "\r\n")}`],
      [gzipSync(text), "a.cast.gz"],
      [zstdCompressSync(text), "a.cast.zst"],
    ];
    for (const form of forms) {
      assertEquals(await eventsOf(...form), [
        { type: "resize", time: 0, size: { cols: 40, rows: 5 } },
        { type: "output", time: 0.25, text: "one" },
        { type: "output", time: 1.25, text: "twö" },
      ]);
    }
  });
}

Deno.test("a compressed recording that is damaged is a failure", async () => {
  const cut = gzipSync(RECORDINGS["version 3"]).subarray(0, 40);
  await assertRejects(() => eventsOf(cut, "a.cast.gz"), Failure);
  await assertRejects(() => eventsOf("text", "a.cast.zst"), Failure, "cannot read the recording");
});

e2e("play keeps to a recording's own idle limit", async (box) => {
  const header = '{"version":3,"term":{"cols":40,"rows":5},"idle_time_limit":0.01}';
  box.write("a.cast", `${header}\n[3600,"o","one"]\n[3600,"o","two"]\n`);
  assertEquals(await box.ok("play", "a.cast"), "onetwo");
});
