/** Typing at a test terminal, and seeing what of it was predicted. */
import { pause } from "../../lib/wait.ts";

/** The underlined characters on the cursor's row. */
export function underlined({ xterm }) {
  const { active } = xterm.buffer;
  const row = active.getLine(active.baseY + active.cursorY);
  return Array.from({ length: xterm.cols }, (_, x) => row.getCell(x))
    .filter((cell) => cell.isUnderline()).map((cell) => cell.getChars()).join("");
}

/** Types letters, each after the echo of the last, until one is predicted. Gives what it typed. */
export async function typeUntilPredicted(terminal) {
  const [start, { x }] = [terminal.raw.length, terminal.cursor];
  let typed = "";
  await terminal.until(async () => {
    typed += "k";
    terminal.type("k");
    await terminal.until(() => terminal.cursor.x === x + typed.length && !underlined(terminal));
    if (terminal.raw.includes("\x1b[4mk", start)) return true;
    // At a person's pace, the row lasts for many seconds.
    await pause(150);
  }, "a prediction");
  return typed;
}
