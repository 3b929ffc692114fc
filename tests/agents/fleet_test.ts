/** A working day in tmux, with Claude Code and Codex side by side. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { notifier, repository } from "../support/fleet.ts";
import { RELAYKIT, Sandbox } from "../support/sandbox.ts";
import { tmuxIn } from "../support/tmux.ts";
import { matches, until } from "../support/until.ts";
import { rig } from "./rig.ts";

const PATIENCE_MS = 120_000;

Deno.test("two agents in worktrees are notified of, answered, reviewed and brought back", async () => {
  await using models = new AsyncDisposableStack();
  await using box = new Sandbox();
  const claude = models.use(await rig("claude", box.dir));
  const codex = models.use(await rig("codex", box.dir));
  Object.assign(box.env, claude.env, codex.env);
  const { cwd } = claude;
  await repository(box, cwd);
  const { notify, notices } = notifier(box);
  box.write("cli-home/.config/relaykit/settings.jsonc", JSON.stringify({ notify }));
  box.write(
    "cli-bin/relaykit",
    `#!/bin/sh\nexec ${RELAYKIT.map(shellQuote).join(" ")} "$@"\n`,
    0o755,
  );

  const tmux = tmuxIn(box);
  await tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", cwd, "sh");
  const type = (...keys) => tmux("send-keys", ...keys);
  let screen;
  const shows = (expected) =>
    until(
      async () => matches(screen = await tmux("capture-pane", "-p"), expected),
      () => `${expected} in\n${screen}`,
      PATIENCE_MS,
    );
  const agents = { claude, codex };

  for (const name of Object.keys(agents)) {
    await type(`relaykit new ${name} --agent ${name} --worktree --detach`, "Enter");
    await until(async () => (await box.json("ls")).some((session) => session.name === name));
  }
  await type("relaykit top", "Enter");

  for (const name of Object.keys(agents)) {
    await box.ok("send", name, `mock-run by-${name}`);
    const { request } = await until(
      () => notices().find(({ event, session }) => event === "attention" && session === name),
      () => `a notice of ${name}`,
      PATIENCE_MS,
    );
    assertEquals((await box.json("answer")).map((open) => open.request), [request]);
    await shows(new RegExp(`! ${name} +needs attention`));
    await type("a");
    await shows(new RegExp(`${name} asks\\n[^]*touch by-${name}`));
    await type("allow", "Enter");
    await shows(new RegExp(`> +${name} +idle .*The tool has answered`));
    await type("d");
    await shows(new RegExp(`\\$ .*touch by-${name}[^]*by a person[^]*diff --git a/by-${name}`));
    await type("q");
    assert(!existsSync(`${cwd}/by-${name}`));
  }

  for (const name of Object.keys(agents)) await box.killHost(name);
  await shows("2 interrupted");
  await type("q");
  await type("relaykit restart --all", "Enter");
  await shows("restarted claude\nrestarted codex");
  for (const [name, { model }] of Object.entries(agents)) {
    const { stdout, stderr } = await box.run(["send", name, "mock-say back", "--wait"], {
      ms: PATIENCE_MS,
    });
    assertMatch(stdout, /The word is \*\*back/, stderr);
    assertMatch(model.requests.at(-1).json, new RegExp(`mock-run by-${name}`));
  }
});
