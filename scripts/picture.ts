/** `deno task picture`: attaches to a real session, and draws that terminal as docs/attach.svg. */
import { encode } from "../lib/bytes.ts";
import { selfCommand } from "../lib/self.ts";
import { Pty } from "../lib/terminal/pty.ts";
import { Screen } from "../lib/terminal/screen.ts";
import { pollUntil } from "../lib/wait.ts";
import { hostSession, sendMessage } from "../mod.ts";
import { drawScreen } from "./svg.ts";

const SIZE = { cols: 80, rows: 9 };

/** Drives a Python prompt, with a message from outside waiting behind a half-typed line. */
async function capture(dataDir: string): Promise<string> {
  const env = { PYTHON_BASIC_REPL: "1", PYTHON_HISTORY: "/dev/null", HOME: dataDir };
  await using _session = await hostSession({
    name: "work",
    command: ["python3", "-q"],
    dataDir,
    env,
  });
  using screen = new Screen(SIZE);
  const terminal = new Pty({
    command: [...selfCommand(), "attach", "work", "--mode", "drive", "--data-dir", dataDir],
    cwd: dataDir,
    env: Deno.env.toObject(),
    size: SIZE,
    onOutput: (bytes) => screen.write(bytes),
  });
  const shows = async (text: string): Promise<void> => {
    if (await pollUntil(() => screen.lines().join("\n").includes(text), 20_000)) return;
    throw new Error(`"${text}" never came:\n${screen.lines().join("\n")}`);
  };
  try {
    await sendMessage("work", 'print("sent by a script:", 6 * 7)', { dataDir });
    await shows("script: 42\n>>>");
    terminal.write(encode('print("typed by you")\r'));
    await shows("\ntyped by you\n>>>");
    terminal.write(encode('print("still typ'));
    await shows("still typ");
    await sendMessage("work", 'print("this waits its turn")', { dataDir });
    await shows("half-typed");
    return drawScreen(screen);
  } finally {
    await terminal.end();
  }
}

const scratch = Deno.makeTempDirSync();
try {
  Deno.writeTextFileSync(
    Deno.args[0] ?? new URL("../docs/attach.svg", import.meta.url),
    await capture(scratch),
  );
} finally {
  Deno.removeSync(scratch, { recursive: true });
}
