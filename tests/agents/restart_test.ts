/** A restart of a real CLI brings back the same account, conversation, mode and directory. */
import { assert, assertEquals, assertNotEquals, assertStringIncludes } from "@std/assert";
import { cpSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { RESTARTED_CLIS } from "./clis.ts";
import { replyTo } from "./mock_model.ts";
import { makeRepository } from "./real_cli.ts";
import { allowAll, finishes, nextWorks, start, typeAsPerson } from "./scenarios/play.ts";
import { prepared, startSession } from "./scenarios/session.ts";

/** The variable that moves each CLI's account, and the folder that it stands for. */
const HOMES = {
  claude: ["CLAUDE_CONFIG_DIR", ".claude"],
  codex: ["CODEX_HOME", ".codex"],
  copilot: ["COPILOT_HOME", ".copilot"],
  continue: ["CONTINUE_GLOBAL_DIR", ".continue"],
  pi: ["PI_CODING_AGENT_DIR", ".pi/agent"],
  kimi: ["KIMI_CODE_HOME", ".kimi-code"],
};

const remembers = ({ model }, word) => model.requests.at(-1).json.includes(`mock-say ${word}`);
const say = (cli, word) => finishes(cli, cli.client.prompt(`mock-say ${word}`), replyTo(word));

async function crashAndRestart(cli) {
  await cli.crash();
  await cli.box.ok("restart", "--all");
  cli.client = await cli.connect();
}

/** The directories that the session's log names. */
function directories({ box, name }) {
  const lines = readFileSync(join(box.sessionDir(name), "turns.jsonl"), "utf8").split("\n");
  return lines.filter((line) => line.includes('"type":"directory"')).map((line) =>
    JSON.parse(line).path
  );
}

for (const name of RESTARTED_CLIS) {
  Deno.test(`${name} is restarted as it was`, async (t) => {
    await using cli = await prepared(name);
    const { box, home } = cli;
    const [variable = "HOME", folder = "."] = HOMES[name] ?? [];
    const other = box.path("other-account");
    cpSync(join(home, folder), other, { recursive: true });
    if (name === "claude") cpSync(join(home, ".claude.json"), join(other, ".claude.json"));
    const clear = `/${findProfile(name).clearCommands[0]}`;
    const plainShell = { ...box.env };
    box.env[variable] = other;
    cli.client = await cli.serve();
    box.env = plainShell;

    await t.step("with its account, conversation and mode, from a plain shell", async () => {
      await say(cli, "first");
      const mode = findProfile(name).screen.modes && "plan";
      if (mode) cli.client.ask({ type: "mode", mode });
      await cli.client.until("plan mode", () => cli.client.status.mode === mode);
      await nextWorks(cli);
      await crashAndRestart(cli);
      await say(cli, "second");
      assert(remembers(cli, "first"));
      assertEquals(cli.client.status.mode, mode);
      const stored = readFileSync(join(box.sessionDir(name), "launch.json"), "utf8");
      assert(!stored.includes("dummy-key"), stored);
    });
    await t.step("with nothing of a conversation that was cleared", async () => {
      await cli.client.first("end", (await typeAsPerson(cli, clear)).turn);
      await crashAndRestart(cli);
      await say(cli, "third");
      assert(!remembers(cli, "second"));
      assertEquals(cli.client.status.notice, undefined);
    });
    await t.step("with the conversation that followed a clearing", async () => {
      await cli.client.first("end", (await typeAsPerson(cli, clear)).turn);
      await say(cli, "fourth");
      await crashAndRestart(cli);
      await say(cli, "fifth");
      assert(remembers(cli, "fourth"));
      assert(!remembers(cli, "third"));
    });
  });

  if (!findProfile(name).fork) continue;
  Deno.test(`${name} forks a conversation into another worktree, with exact replies`, async () => {
    await using cli = await prepared(name);
    const git = makeRepository(cli.cwd);
    await startSession(cli);
    await say(cli, "parent");
    const [{ id }] = cli.client.all("conversation");
    await cli.box.ok("stop", name);

    const cwd = cli.box.path("second");
    git("worktree", "add", cwd);
    await startSession(cli, [], [], { cwd, agent: { fork: id } });
    const turn = start(cli, { calls: [cli.features.shell("touch here")] }, { text: "Mine." });
    await allowAll(cli, turn);
    await finishes(cli, turn, "Mine.");
    assert(remembers(cli, "parent"));
    assert(readdirSync(cwd).includes("here"));
    assertEquals(new Set(cli.client.all("tokens").map(({ id }) => id)).size, 2);
    assertNotEquals(cli.client.all("conversation").at(-1).id, id);
    await crashAndRestart(cli);
    await nextWorks(cli);
    assertStringIncludes(cli.model.requests.at(-1).json, "Mine.");
  });
}

async function worksIn(cli, directory, file) {
  const turn = start(cli, { calls: [cli.features.shell(`touch ${file}`)] }, { text: "Made." });
  await allowAll(cli, turn);
  await finishes(cli, turn, "Made.");
  assert(readdirSync(directory).includes(file));
  assertEquals(directories(cli).at(-1), directory);
}

Deno.test("claude is followed into its worktrees, and a restart makes no other", async () => {
  await using cli = await prepared("claude");
  makeRepository(cli.cwd);
  cli.client = await cli.serve("--", "--worktree");
  const worktree = await cli.client.until("its worktree", () => directories(cli)[0]);
  assertEquals(dirname(worktree), join(cli.cwd, ".claude/worktrees"));
  await worksIn(cli, worktree, "before");
  await crashAndRestart(cli);
  await worksIn(cli, worktree, "after");
  assertEquals(readdirSync(dirname(worktree)).length, 1);

  const leave = { name: "ExitWorktree", input: { action: "keep" } };
  const enter = { name: "EnterWorktree", input: { name: "second" } };
  const load = cli.features.loadTool("EnterWorktree,ExitWorktree");
  const turn = start(cli, ...load, { calls: [leave] }, { text: "On.", calls: [enter] }, {
    text: "In.",
  });
  await allowAll(cli, turn);
  await finishes(cli, turn, "On.", "In.");
  assertEquals(directories(cli).slice(-2), [cli.cwd, join(dirname(worktree), "second")]);
});

Deno.test("codex is followed to the directory of its -C, also after a restart", async () => {
  await using cli = await prepared("codex");
  const directory = join(cli.cwd, "sub");
  mkdirSync(directory);
  cli.client = await cli.serve("--", "-C", "sub");
  assertEquals(directories(cli), [directory]);
  await worksIn(cli, directory, "before");
  await crashAndRestart(cli);
  await worksIn(cli, directory, "after");
});

if (RESTARTED_CLIS.includes("gemini")) {
  Deno.test("gemini has exact replies in a conversation that the user resumes", async () => {
    await using cli = await prepared("gemini");
    cli.client = await cli.serve();
    await say(cli, "first");
    await cli.box.ok("stop", "gemini");
    await startSession(cli, ["--resume=latest"]);
    await say(cli, "second");
    assert(remembers(cli, "first"));
  });
}

Deno.test("codex's own worktree is known before its first prompt, and a restart makes no other", async () => {
  await using cli = await prepared("codex");
  makeRepository(cli.cwd);
  cli.client = await cli.serve("--", "--worktree");
  const worktree = await cli.client.until("its worktree", () => directories(cli)[0]);
  await worksIn(cli, worktree, "before");
  await crashAndRestart(cli);
  await worksIn(cli, worktree, "after");
  assertEquals(readdirSync(join(cli.home, ".codex/worktrees")).length, 1);
});
