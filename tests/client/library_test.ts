/** `mod.ts` works from a project that has none of this one's configuration. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { globSync } from "node:fs";
import { join } from "node:path";
import { e2e, ROOT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

const program = (library) => `
  import { openSessions } from ${JSON.stringify(library)};
  const sessions = await openSessions();
  const session = await sessions.start({ command: ["python3"], agent: { promptPattern: ">>> $" } });
  const reply: string = (await (await session.prompt("6 * 7")).ended).reply;
  console.log(reply, (await session.stop()).reason);
`;

async function deno(box, ...args) {
  const run = box.program([Deno.execPath(), ...args]);
  assertEquals(await run.exit(120_000), 0, run.stdout + run.stderr);
  return run.stdout;
}

e2e("by path, from a project that has a configuration of its own", async (box) => {
  box.write("deno.json", "{}");
  box.write("main.ts", program(join(ROOT, "mod.ts")));
  assertEquals(await deno(box, "run", "-Aq", "--check", "main.ts"), "42 stopped\n");
});

e2e("by URL", async (box) => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => new Response(textOf(join(ROOT, new URL(request.url).pathname))),
  );
  // Deno caches by URL, and another run may have had this port.
  const library = `http://127.0.0.1:${server.addr.port}/mod.ts`;
  box.write("main.ts", program(library));
  const reload = `--reload=${new URL(library).origin}`;
  assertEquals(await deno(box, "run", "-Aq", reload, "main.ts"), "42 stopped\n");
});

e2e("a program that is its own executable serves as the host too", async (box) => {
  // A compiled program needs a runtime that cannot always be downloaded, so this one only says it is.
  box.write(
    "app",
    `#!/bin/sh\nexec '${Deno.execPath()}' run -Aq '${box.path("main.ts")}' "$@"\n`,
    0o755,
  );
  box.write(
    "as_compiled.ts",
    `Object.defineProperty(Deno, "build", { value: { ...Deno.build, standalone: true } });
     Deno.execPath = () => ${JSON.stringify(`${box.path("app")} (deleted)`)};`,
  );
  box.write("main.ts", `import "./as_compiled.ts";${program(join(ROOT, "mod.ts"))}`);
  const app = box.program([box.path("app")]);
  assertEquals(await app.exit(), 0, app.stderr);
  assertEquals(app.stdout, "42 stopped\n");
});

e2e("a Deno older than 2.9 gets one clear line", async (box) => {
  box.write("old.ts", 'Object.defineProperty(Deno, "version", { value: { deno: "2.8.3" } });');
  box.write("main.ts", `import "./old.ts"; import ${JSON.stringify(join(ROOT, "mod.ts"))};`);
  const run = box.program([Deno.execPath(), "run", "-Aq", "main.ts"], { env: { NO_COLOR: "1" } });
  assertEquals(await run.exit(), 1);
  assertMatch(run.stderr, /^[^\n]*relaykit needs Deno 2.9 or later, not 2.8.3[^\n]*\n$/);
});

e2e(
  "each function and class of the library has an example, which prints what it says",
  async (box) => {
    const examples = ["mod.ts", ...globSync("lib/**/*.ts", { cwd: ROOT })]
      .flatMap((
        file,
      ) => [...textOf(join(ROOT, file)).matchAll(/```ts\n([^`]*"@relaykit[^`]*)```/g)])
      .map(([, code]) => code.replace(/^ \* ?/gm, ""));
    for (const name of Object.keys(await import("../../mod.ts"))) {
      assert(examples.some((code) => code.includes(name)), `${name} has no example`);
    }
    for (const code of examples) {
      const file = box.write(
        "example.ts",
        code.replace("@relaykit/relaykit", join(ROOT, "mod.ts")),
      );
      const [, promised = ""] = /\); \/\/ (.*)/.exec(code) ?? [];
      assert((await deno(box, "run", "-Aq", file)).includes(promised), code);
    }
  },
);
