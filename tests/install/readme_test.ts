/** The README from `new` to `land`, typed into one shell by the user for whom main.ts has installed. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { processesIn } from "../agents/real_cli.ts";
import { rig } from "../agents/rig.ts";
import { DAILY, INSTALL } from "../support/readme.ts";
import { runCleared } from "../support/run_cleared.ts";
import { Terminal } from "../support/terminal.ts";
import { textOf, until } from "../support/until.ts";
import { AS_NEWCOMER, giveToNewcomer } from "./newcomer.ts";

const [SCRATCH] = Deno.args;
const PATIENCE_MS = 120_000;

/** A project whose test fails until `login.txt` says `works`. */
const MAKE_PROJECT = `
  git config --global user.name Newcomer && git config --global user.email new@example.com
  echo '{ "scripts": { "test": "grep works login.txt" } }' >package.json
  echo broken >login.txt
  git init -q && git add . && git commit -qm First`;

/** Starts the user's shell. The CLI is mounted on their PATH, since this checkout may be private. */
function logIn({ env, cwd }) {
  const onPath = join(SCRATCH, "cli-bin/claude");
  const cli = Deno.realPathSync(onPath);
  Deno.removeSync(onPath);
  Deno.writeTextFileSync(onPath, "");
  const mount = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
  const mounted = ["unshare", "--mount", "sh", "-c", mount, "sh", cli, onPath];
  return new Terminal([...mounted, ...AS_NEWCOMER, "bash", "--norc"], {
    cwd,
    env: { ...env, TERM: "xterm-256color", PS1: "[\\# exit $?] ", GIT_PAGER: "cat" },
    cols: 100,
    rows: 40,
  });
}

Deno.test("a user who is not root runs the README from new to land, with Claude Code", async () => {
  await using claude = await rig("claude", SCRATCH, { trusted: false });
  const { env, cwd, model } = claude;
  giveToNewcomer(SCRATCH);
  const unseen = (script) => runCleared([...AS_NEWCOMER, "sh", "-ec", script], { cwd, env });
  unseen(MAKE_PROJECT);
  const fix = { name: "Bash", input: { command: "echo works >login.txt" } };
  model.unprompted({ text: "I will fix it.", calls: [fix] }, { text: "The login test passes." });

  await using shell = logIn(claude);
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => unseen("~/.local/bin/relaykit stop --all"));
  const sees = (expected) => shell.waitFor(expected, PATIENCE_MS);
  let commands = 1;
  /** Types a line, does `meanwhile`, and gives the screen once the line has succeeded. */
  const run = async (line, meanwhile) => {
    await sees(`[${commands++} exit 0]`);
    shell.type(`${line}\r`);
    await meanwhile?.();
    await sees(`[${commands} exit `);
    assertStringIncludes(shell.text, `[${commands} exit 0]`);
    return shell.text;
  };
  /** In `top`, reads the request that `asked` announces, and chooses the option with `label`. */
  const answer = async (asked, label) => {
    await sees(asked);
    shell.type("a");
    await sees("Answer with a number");
    shell.type(`${label.exec(shell.text)[1]}\r`);
  };

  const [start, top, diff, land] = DAILY;
  await run(INSTALL.find((line) => line.startsWith("export PATH=")));
  await run(start);
  await run(top, async () => {
    await answer(/login +needs attention/, /(\d)\W+Yes, I trust/);
    await answer(/asks: run: echo works/, /(\d)\W+Yes\b/);
    await sees(/login +idle .*The login test passes/);
    shell.type("q");
  });
  assertMatch(await run(diff), /> Fix the login test[^]*\n-broken\n\+works\n/);
  assertMatch(await run(land), /landed login on main/);

  assertEquals(textOf(join(cwd, "login.txt")), "works\n");
  assertEquals(unseen("git log -1 --format='%an: %s'"), "Newcomer: Fix the login test\n");
  assertEquals(unseen("git status --porcelain"), "");
  assertEquals(unseen("git branch"), "* main\n");
  await until(() => processesIn(claude.home).length === 0, "the agent and its host to end");
});
