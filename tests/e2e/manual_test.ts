/** The README's commands and the examples run as they are written. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMANDS } from "../../cli/commands.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { fleetTest } from "../support/fleet.ts";
import { AGENT, BLOCKS, DAILY, FLOW, FROM_SOURCE, INSTALL, SHELL } from "../support/readme.ts";
import { e2e, RELAYKIT, ROOT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

const page = (name) => textOf(join(ROOT, name));

/** Runs a line of the README in a terminal, with relaykit on PATH. */
function type(box, line, options = {}) {
  box.write("bin/relaykit", `#!/bin/sh\nexec ${RELAYKIT.map(shellQuote).join(" ")} "$@"\n`, 0o755);
  const env = { PATH: `${box.path("bin")}:${box.env.PATH}`, ...options.env };
  return box.programInTerminal(["sh", "-c", line], { cols: 120, ...options, env });
}

async function succeeds(terminal) {
  assertEquals(await terminal.exit(), 0, terminal.text);
  return terminal.lines({ scrollback: true }).join("\n");
}

e2e("the README's set-up commands install it and run it from source", async (box) => {
  // tests/install also runs the lines around this one, as another user.
  const [, install] = INSTALL;
  const [start, test, ...more] = FROM_SOURCE;
  assertEquals(BLOCKS.length, 6);
  assertEquals(more, []);
  assertStringIncludes(page(".ci/run"), test);
  // These use this machine's npm and its caches.
  const options = {
    cwd: ROOT,
    env: {
      ...Deno.env.toObject(),
      RELAYKIT_DATA_DIR: box.dataDir,
      SHELL: "/bin/sh",
      TERM: "xterm",
    },
  };

  const installer = type(
    box,
    `${install} --bin-dir ${box.path("installed")}`,
    options,
  );
  await installer.until(() => installer.status, "the build", 300_000);
  await succeeds(installer);
  assertMatch(await succeeds(type(box, "installed/relaykit --version")), /^relaykit \d/);

  const terminal = type(box, start, options);
  await terminal.waitFor("sh | drive", 120_000);
  terminal.type("echo $((6 * 7)); exit\r");
  assertMatch(await succeeds(terminal), /^42$/m);
});

fleetTest("the README's daily use works, with a scripted agent", async ({ box, git }) => {
  const [start, top, diff, land, ...more] = DAILY;
  const run = (line) => type(box, line, { cwd: box.path("shop") });
  await succeeds(run(start));
  const terminal = run(top);
  await terminal.waitFor(/login +idle .*relaykit\/login +The word is/);
  terminal.type("q");
  await succeeds(terminal);
  assertMatch(await succeeds(run(diff)), /prompted by a person, finished\n +> Fix the login test/);
  await box.ok("exec", "login", "--", "touch", "fixed");
  box.write("bin/npm", "#!/bin/sh\ntest -e fixed\n", 0o755);
  box.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  assertMatch(await succeeds(run(land)), /landed login on main/);
  assertEquals(await git("ls-files"), "fixed\ntracked\n");
  assertEquals(more, []);
});

e2e("the README's shell session works", async (box) => {
  const [serve, send, attach, screen, stop, ...more] = SHELL;
  for (const line of [serve, send]) await succeeds(type(box, line));
  const terminal = type(box, attach);
  await terminal.waitFor(/^42$/m);
  assertEquals([await terminal.detach(), more], [0, []]);
  assertMatch(await succeeds(type(box, screen)), /^42$/m);
  assertMatch(await succeeds(type(box, stop)), /work was stopped/);
});

e2e(
  "the README's agent session works, with a scripted agent in Claude Code's place",
  async (box) => {
    const log = installScripted(box.path(".config"));
    const shown = await succeeds(type(box, AGENT.join(" && ").replace("claude", "scripted-exact")));
    assertMatch(shown, /fix +idle/);
    assertStringIncludes(JSON.stringify(log()), "Why does the build fail?");
  },
);

e2e("the README's flow can be answered from another terminal", async (box) => {
  Deno.symlinkSync(join(ROOT, "examples"), box.path("examples"));
  const run = type(box, FLOW[0]);
  await run.waitFor("attach demo/ask");
  const driver = type(
    box,
    /`(relaykit attach demo[^`]*)`/.exec(page("README.md"))[1].replace("\n", " "),
  );
  await driver.waitFor("| drive");
  driver.type("Ada\r");
  await succeeds(run);
  assertMatch(await succeeds(type(box, FLOW.slice(1).join(" && "))), /Ada/);
});

e2e(
  "the embedding example runs, and the picture of an attach is what its script draws",
  async (box) => {
    const run = async (...args) => {
      const program = box.program([Deno.execPath(), "run", "-Aq", ...args], { cwd: ROOT });
      assertEquals(await program.exit(), 0, program.stderr);
      return program.stdout;
    };
    assertMatch(await run("examples/embed.ts"), /\n42\nThe shell exited with status 0/);
    await run("scripts/picture.ts", box.path("attach.svg"));
    assertEquals(textOf(box.path("attach.svg")), page("docs/attach.svg"));
  },
);

Deno.test("the manual names every command and flag, and its links lead somewhere", async () => {
  const pages = ["README.md", ...globSync("docs/*.md", { cwd: ROOT })];
  const manual = pages.map(page).join("\n");
  for (
    const [name, { summary, load }] of Object.entries(COMMANDS).filter(([, { summary }]) => summary)
  ) {
    assertStringIncludes(page("docs/commands.md"), `\`${name}`);
    const flags = Object.keys((await load()).default.flags);
    assertEquals(flags.filter((flag) => !manual.includes(`--${flag}`)), [], summary);
  }
  for (const name of pages) {
    for (const [link, path, anchor] of page(name).matchAll(/\]\(([\w./-]*)#?([\w-]*)\)/g)) {
      const target = path ? join(dirname(name), path) : name;
      assert(existsSync(join(ROOT, target)), `${name}: ${link}`);
      if (!anchor) continue;
      const anchors = [...page(target).matchAll(/^#+ (.*)/gm)]
        .map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
      assert(anchors.includes(anchor), `${name}: ${link}`);
    }
  }
});
