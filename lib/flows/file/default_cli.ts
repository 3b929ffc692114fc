/** The CLI of a flow that names none: `cli` in the nearest `flows.json`. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "./fault.ts";
import { readDocument } from "./flow_file.ts";
import { valueAt } from "./shape.ts";

/** Looks in the directory of `flowFile`, then in each one above it. A path is made absolute. */
export async function defaultCli(flowFile: string): Promise<string | undefined> {
  for (let dir = dirname(flowFile);; dir = dirname(dir)) {
    const file = join(dir, "flows.json");
    if (file !== flowFile && existsSync(file)) return await cliIn(file);
    if (dir === dirname(dir)) return undefined;
  }
}

async function cliIn(file: string): Promise<string | undefined> {
  // It names a program to run, and anyone can put a file in a directory such as /tmp.
  const { uid } = Deno.statSync(file);
  if (uid !== Deno.uid() && uid !== 0) {
    throw new Refusal("invalid_flow", `${file} is another user's; name a "cli" in the flow`);
  }
  const cli = valueAt((await readDocument(file)).value, ["cli"]);
  if (cli === undefined) return undefined;
  if (typeof cli !== "string") throw new Refusal("invalid_flow", `"cli" in ${file} must be text`);
  return cli.includes("/") ? resolve(dirname(file), cli) : cli;
}
