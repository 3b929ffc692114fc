/** `deno task picture`: attaches to a real session, and draws that terminal as docs/attach.svg. */
import { encode } from "../lib/bytes.ts";
import { selfCommand } from "../lib/self.ts";
import { Pty } from "../lib/terminal/pty.ts";
import { Screen } from "../lib/terminal/screen.ts";
import { pollUntil } from "../lib/wait.ts";
import { hostSession, sendMessage } from "../mod.ts";

const SIZE = { cols: 80, rows: 9 };
const CELL = { width: 8.4, height: 19 }, MARGIN = 14;
const [INK, PAPER] = ["#d8dee9", "#1c2128"];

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
    return draw(screen);
  } finally {
    await terminal.end();
  }
}

function draw(screen: Screen): string {
  const { active } = screen.terminal.buffer;
  const box = (x: number, y: number, cols: number): string =>
    `<rect x="${(x * CELL.width).toFixed(1)}" y="${y * CELL.height}" ` +
    `width="${cols * CELL.width}" height="${CELL.height}" fill="${INK}"/>`;
  const rows = screen.lines().map((line, y) => {
    const inverse = active.getLine(active.baseY + y)!.getCell(0)!.isInverse();
    const text =
      `<text y="${y * CELL.height + 14}" textLength="${(line.length * CELL.width).toFixed(1)}" ` +
      `fill="${inverse ? PAPER : INK}">${
        line.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)
      }</text>`;
    return line && (inverse ? box(0, y, SIZE.cols) + text : text);
  });
  const [width, height] = [SIZE.cols * CELL.width, SIZE.rows * CELL.height].map((n) =>
    n + 2 * MARGIN
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" xml:space="preserve">`,
    `<rect width="100%" height="100%" rx="6" fill="${PAPER}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="monospace" font-size="14">`,
    ...rows.filter(Boolean),
    box(active.cursorX, active.cursorY, 1),
    "</g></svg>\n",
  ].join("\n");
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
