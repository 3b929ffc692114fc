import { assertThrows } from "@std/assert";
import { join } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { assertEmbedded } from "../../scripts/build/embedded.ts";
import { run } from "../../scripts/build/stage.ts";
import { awkwardDirectory } from "./run.ts";

Deno.test("a staged file that deno compile has left out fails the build", async () => {
  using directory = awkwardDirectory();
  const [staged, executable] = ["staged", "executable"].map((name) => join(directory.path, name));
  Deno.mkdirSync(staged);
  const files = {
    "main.js": 'await import("./named.js"); await import(Deno.args[0] ?? "./computed.js");',
    "named.js": 'console.log("this module is in the graph");',
    "computed.js": 'console.log("this module is found only at run time");',
    "dead.js": 'console.log("nothing names this module");',
    "data.txt": "this file is read at run time",
  };
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(join(staged, name), text);
  }
  // With Deno in the place of its runtime, nothing is downloaded.
  const compile = (...flags) => {
    const command = [Deno.execPath(), "compile", "--no-config", "--no-check", ...flags];
    const argv = [`DENORT_BIN=${Deno.execPath()}`, ...command, `--output=${executable}`, "main.js"];
    return run("env", argv, staged);
  };

  await compile();
  for (const name of ["computed.js", "data.txt"]) {
    assertThrows(() => assertEmbedded(staged, executable), Failure, name);
  }
  await compile("--include=computed.js", "--include=data.txt");
  assertEmbedded(staged, executable);
});
