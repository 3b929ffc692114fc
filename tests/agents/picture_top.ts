/** Draws docs/top.svg from `top` over real Claude Code and Codex, which talk to the mock model. */
import { fileURLToPath } from "node:url";
import { Pty } from "../../lib/terminal/pty.ts";
import { Screen } from "../../lib/terminal/screen.ts";
import { installed } from "./install.ts";
import { onLoopback } from "./loopback.ts";
import { rig } from "./rig.ts";
import { repository } from "../support/fleet.ts";
import { RELAYKIT, Sandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { drawScreen } from "../../scripts/svg.ts";

const SIZE = { cols: 120, rows: 24 };

async function capture(): Promise<string> {
  await using models = new AsyncDisposableStack();
  await using box = new Sandbox();
  const claude = models.use(await rig("claude", box.dir));
  const codex = models.use(await rig("codex", box.dir));
  Object.assign(box.env, claude.env, codex.env);
  await repository(box, claude.cwd);
  const start = (name: string, agent: string, prompt: string): Promise<string> =>
    box.ok(
      "new",
      name,
      "--agent",
      agent,
      "--cwd",
      claude.cwd,
      "--worktree",
      "--detach",
      "--prompt",
      prompt,
    );

  const migrate = {
    name: "Bash",
    input: { command: "npm run migrate", description: "Apply the migration" },
  };
  await start(
    "billing",
    "claude",
    claude.model.script({ text: "The migration is ready.", calls: [migrate] }),
  );
  await start("login", "codex", codex.model.script({ text: "The login test passes now." }));
  await start(
    "search",
    "codex",
    `Find out why indexing the catalogue takes ten minutes, and fix it. ${
      codex.model.script({ wait: new Promise(() => {}) })
    }`,
  );
  await box.ok("send", "search", "Then update the changelog");
  await box.ok("wait", "login");
  await box.ok("wait", "billing", "--for", "attention");

  using screen = new Screen(SIZE);
  const top = new Pty({
    command: [...RELAYKIT, "top"],
    cwd: claude.cwd,
    env: box.env,
    size: SIZE,
    onOutput: (bytes) => screen.write(bytes),
  });
  try {
    const shown = (): string => screen.lines().join("\n");
    await until(() => /1 working[^]*on: Find[^]*1\. Yes/.test(shown()), shown);
    return drawScreen(screen, { cursor: false });
  } finally {
    await top.end();
  }
}

if (Deno.args[0] === "--on-loopback") {
  Deno.writeTextFileSync(new URL("../../docs/top.svg", import.meta.url), await capture());
} else {
  await Promise.all([installed("claude"), installed("codex")]);
  const self = ["run", "-A", fileURLToPath(import.meta.url), "--on-loopback"];
  Deno.exit((await onLoopback(self).spawn().status).code);
}
