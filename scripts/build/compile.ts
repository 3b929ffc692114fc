/** `deno task compile [--target TARGET] [--output FILE]`: the release build. */
import { parseArgs } from "@std/cli/parse-args";
import { Failure } from "../../lib/failure.ts";
import { BUILT_PAGE } from "../../lib/web/page_files.ts";
import { assertEmbedded } from "./embedded.ts";
import { build, ENTRY, exitWith, OUTPUT, run, stage, V8_FLAGS } from "./stage.ts";

/** Tells a machine that cannot download Deno's runtime from a build that is broken. */
const EXIT_NO_RUNTIME = 69;

async function compile(directory: string, file: string, target: string): Promise<void> {
  await stage(directory, ENTRY, target);
  await run(Deno.execPath(), [
    "compile",
    V8_FLAGS,
    "--allow-all",
    "--no-check",
    "--no-config",
    "--import-map=imports.json",
    "--include=node-pty",
    `--include=${BUILT_PAGE}`,
    // On macOS the addon executes spawn-helper, which therefore has to be a real file.
    ...(target.endsWith("darwin") ? ["--self-extracting"] : []),
    `--target=${target}`,
    `--output=${file}`,
    "main.js",
  ], directory);
  assertEmbedded(directory, file);
}

const { target = Deno.build.target, output = OUTPUT } = parseArgs(Deno.args, {
  string: ["target", "output"],
  unknown: (arg) => exitWith(new Failure(`Unknown argument ${arg}: use --target or --output.`)),
});

try {
  await build(output, (directory, file) => compile(directory, file, target));
  console.log(`Built ${output}`);
} catch (error) {
  if (!(error instanceof Failure && /download.*denort/is.test(error.message))) exitWith(error);
  console.error(
    `Cannot download denort, Deno's runtime for ${target}: set DENORT_BIN to a copy of it, ` +
      "or run `deno task portable`, which does not need it.",
  );
  Deno.exit(EXIT_NO_RUNTIME);
}
