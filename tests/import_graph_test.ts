import { assert, assertEquals } from "@std/assert";
import { globSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** A layer may import those below it. The two lowest may also import their neighbour. */
const LEVELS = [["cli"], ["host", "attach", "flows", "acp"], [
  "client",
  "store",
  "agent",
  "ssh",
  "git",
], [
  "terminal",
  "wire",
  "protocol",
], ["lib", "deps"]];

const layerOf = (file) => /^lib\/(\w+)\//.exec(file)?.[1] ?? file.split("/")[0];
const levelOf = (file) => LEVELS.findIndex((layers) => layers.includes(layerOf(file)));

/** What each source file imports, as Deno resolves it: dynamic and type-only imports too. */
async function importGraph() {
  const files = globSync(["cli/**/*.ts", "lib/**/*.ts"], { cwd: ROOT });
  const entry = await Deno.makeTempFile({ suffix: ".ts" });
  const imports = files.map((file) => `import ${JSON.stringify(pathToFileURL(join(ROOT, file)))};`);
  await Deno.writeTextFile(entry, imports.join("\n"));
  const args = ["info", "--json", "--config", join(ROOT, "deno.json"), entry];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  await Deno.remove(entry);
  const name = (url) => url.startsWith("file:") ? relative(ROOT, fileURLToPath(url)) : url;
  const graph = new Map();
  for (
    const { specifier, dependencies = [] } of JSON.parse(new TextDecoder().decode(stdout)).modules
  ) {
    if (!files.includes(name(specifier))) continue;
    const targets = dependencies.flatMap(({ code, type }) => [code?.specifier, type?.specifier]);
    graph.set(name(specifier), targets.filter(Boolean).map(name));
  }
  assertEquals(graph.size, files.length);
  return graph;
}

const graph = await importGraph();

function reachableFrom(roots) {
  const reached = new Set(roots);
  for (const file of reached) for (const target of graph.get(file) ?? []) reached.add(target);
  return [...reached];
}

Deno.test("the host cannot reach the journal, or any other code of flows", () => {
  assert(reachableFrom(["cli/flows/run.ts"]).includes("lib/flows/journal.ts"));
  const host = [...graph.keys()].filter((file) => layerOf(file) === "host");
  assert(host.length > 0 && graph.has("cli/host.ts"));
  const reached = reachableFrom(["cli/host.ts", ...host]);
  assertEquals(reached.filter((file) => /^(lib|cli)\/flows\//.test(file)), []);
});

Deno.test("imports point one way, from the command line down to the terminal and the wire", () => {
  assertEquals([...graph.keys()].filter((file) => levelOf(file) < 0), []);
  const allowed = (from, to) =>
    layerOf(from) === layerOf(to) || levelOf(to) > levelOf(from) ||
    (levelOf(to) === levelOf(from) && levelOf(from) >= 2);
  const wrong = [...graph].flatMap(([from, targets]) =>
    targets.filter((to) => /^(cli|lib|tests|scripts)\//.test(to) && !allowed(from, to))
      .map((to) => `${from} -> ${to}`)
  );
  assertEquals(wrong, []);
});
