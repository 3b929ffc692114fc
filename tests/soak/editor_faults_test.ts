import { assert } from "@std/assert";
import { discard } from "../../lib/store/stored.ts";
import { pause } from "../../lib/wait.ts";
import { AcpClient, text, textOf } from "../acp/client.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { Dice, freeze, inject, settleAccounts, signal, sized, survivors } from "./chaos.ts";

const REPL = ["--prompt-pattern", ">>> ?$", "--", "python3", "-qSE"];

e2e("faults in editor and host give no prompt another's reply, and leave no agent", async (box) => {
  const dice = new Dice();
  const violations = { wrongReply: [], needlessError: [], agentLeft: [] };
  let [prompts, errors, editor, id, session] = [0, 0];
  const open = async () => {
    if (!editor) editor = await AcpClient.start(box, REPL);
    id = await editor.open();
    session = (await box.json("ls")).find(({ state }) => state === "running");
  };
  const nextPrompt = () => `import time; time.sleep(0.1); print("reply", ${++prompts})`;

  /** Runs `fault` while a prompt is in flight. Only a `fatal` one may cost that prompt. */
  const inTurn = (fault, fatal) => async () => {
    const answer = editor.prompt(id, nextPrompt());
    await pause(dice.below(400));
    await fault();
    const { error, updates } = await answer;
    if (!error && textOf(updates).trim() !== `reply ${prompts}`) {
      violations.wrongReply.push(updates);
    }
    if (error && !fatal) violations.needlessError.push(error);
    if (error) errors++;
    if (fatal) await editor.request("session/close", { sessionId: id }).then(open);
  };
  const endEditor = (end) => async () => {
    await editor.abandon("session/prompt", { sessionId: id, prompt: [text(nextPrompt())] });
    await pause(dice.below(400));
    await end(editor.process);
    await until(() => survivors(box).length === 0, "", 5000).catch(() =>
      violations.agentLeft.push(survivors(box))
    );
    editor = undefined;
    await open();
  };

  await open();
  await inject(sized(100, 8), dice, {
    "editor SIGKILL": endEditor((process) => process.kill()),
    "editor's stdin cut": endEditor((process) => process.closeStdin()),
    "editor SIGSTOP": inTurn(() => freeze(editor.process.pid, dice.below(500))),
    "host SIGSTOP": inTurn(() => freeze(session.pid, dice.below(500))),
    "host SIGKILL": inTurn(() => signal(session.pid, "SIGKILL"), true),
    "socket deleted": inTurn(() => discard(session.socket)),
  });
  await editor.quit();
  assert(prompts > errors);
  await settleAccounts(box, { prompts, errors }, violations);
});
