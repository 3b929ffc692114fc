import { assert, assertEquals } from "@std/assert";
import { globSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** A layer may import those below it. The two lowest may also import their neighbour. */
const LEVELS = [["cli"], ["web"], ["host", "attach", "flows", "acp", "mcp", "top"], [
  "client",
  "store",
  "agent",
  "ssh",
  "git",
  "tasks",
  "checkpoints",
  "blame",
  "workers",
  "rules",
  "history",
  "cao",
], [
  "terminal",
  "wire",
  "protocol",
  "turns",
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
  assert(reachableFrom(["cli/flows/run.ts"]).includes("lib/flows/journal/journal.ts"));
  const host = [...graph.keys()].filter((file) => layerOf(file) === "host");
  assert(host.length > 0 && graph.has("cli/host.ts"));
  const reached = reachableFrom(["cli/host.ts", ...host]);
  assertEquals(reached.filter((file) => /^(lib|cli)\/flows\//.test(file)), []);
});

Deno.test("imports point one way, from the command line down to the terminal and the wire", () => {
  assertEquals([...graph.keys()].filter((file) => levelOf(file) < 0), []);
  const allowed = (from, to) =>
    layerOf(from) === layerOf(to) || levelOf(to) > levelOf(from) ||
    (levelOf(to) === levelOf(from) && levelOf(from) >= 3);
  const wrong = [...graph].flatMap(([from, targets]) =>
    targets.filter((to) => /^(cli|lib|tests|scripts)\//.test(to) && !allowed(from, to))
      .map((to) => `${from} -> ${to}`)
  );
  assertEquals(wrong, []);
});

/** The files of some circle of imports in `edges`, if there is one. */
function findCircle(edges) {
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (done.has(file)) return undefined;
    for (const target of edges.get(file) ?? []) {
      const circle = visit(target, [...path, file]);
      if (circle) return circle;
    }
    done.add(file);
  };
  return edges.keys().map((file) => visit(file, [])).find(Boolean);
}

Deno.test("no file, and no directory, imports itself through others", () => {
  assertEquals(findCircle(new Map([["a", ["b"]], ["b", ["c", "a"]]])), ["a", "b", "a"]);
  // The command table names each command, to load it when it runs; a few of them read the table.
  const files = new Map([...graph].filter(([file]) => file !== "cli/commands.ts"));
  assertEquals(findCircle(files), undefined);

  const layers = new Map();
  for (const [file, targets] of graph) {
    const others = targets.filter((to) => graph.has(to) && layerOf(to) !== layerOf(file));
    layers.set(layerOf(file), [...layers.get(layerOf(file)) ?? [], ...others.map(layerOf)]);
  }
  assertEquals(findCircle(layers), undefined);
});

/** What a front end must reach only through `Sessions` and `Session`. */
const INNER =
  /^lib\/(store\/|wire\/(?!channel)|client\/\w+\/(connect|ask_host|follow|read_\w+)\.ts)/;
/** These hold names, settings, or the files of a flow's run, and nothing of a session. */
const NOT_OF_A_SESSION =
  /^lib\/store\/(layout|enclosing_agent|settings|stored|notify|questions|run_cards|ownership)\.ts/;
/** `attach` keeps its socket, and the others are not front ends, but run a host or its far side. */
const ATTACH_AND_HOSTS = /^cli\/(attach|attached|serve_attached|remote)\.ts/;
/** A run and a job have locks of their own. A step's drive mark is the flow's evidence. */
const OF_FLOWS = /^lib\/store\/(lock|drive_mark)\.ts/;

function trespasses(edges) {
  return [...edges].flatMap(([from, targets]) => {
    if (!/^(cli|lib\/(acp|flows|top|mcp|web))\//.test(from) || ATTACH_AND_HOSTS.test(from)) {
      return [];
    }
    return targets.filter((to) => INNER.test(to) && !NOT_OF_A_SESSION.test(to))
      .filter((to) => !(from.startsWith("lib/flows/") && OF_FLOWS.test(to)))
      .map((to) => `${from} -> ${to}`);
  });
}

Deno.test("no front end touches a session's files or frames", () => {
  assertEquals(trespasses(new Map([["cli/ls.ts", ["lib/store/inbox.ts"]]])).length, 1);
  assertEquals(trespasses(graph), []);
});

Deno.test("only the web command reaches the web's libraries", () => {
  const isWeb = (target) =>
    /^lib\/web\/|^npm:\/?(anser|hono|preact|marked|lowlight|diff|@xterm\/xterm)@/.test(target);
  assert(reachableFrom(["lib/web/server.ts"]).some((target) => /^npm:.*hono/.test(target)));
  const importers = [...graph].filter(([file, targets]) => !isWeb(file) && targets.some(isWeb));
  assertEquals(importers.map(([file]) => file), ["cli/web.ts"]);
  // Completions load that file too, so it may reach the server only as it runs.
  assert(!/^import .*lib\/web/m.test(Deno.readTextFileSync(join(ROOT, "cli/web.ts"))));
});

Deno.test("the library names no package that only this project's import map knows", () => {
  const reached = reachableFrom([
    "lib/client/open.ts",
    "lib/flows/open.ts",
    "lib/host/main.ts",
    "lib/host/embed.ts",
  ]);
  assert(reached.includes("lib/terminal/pty.ts"));
  const bare = /(?:from |import\()"(?!\.|node:|npm:|jsr:)[^"]+"/;
  const code = (file) => Deno.readTextFileSync(join(ROOT, file)).replace(/^ \*.*/gm, "");
  assertEquals(reached.filter((file) => graph.has(file) && bare.test(code(file))), []);
});
