/** Whatever is resized, a terminal's scrollback has each line once. */
import { assertEquals } from "@std/assert";
import { CURSOR_QUERY } from "../../lib/attach/cursor_probe.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { END_UPDATE } from "../../lib/terminal/sequences.ts";
import { rawPython } from "../support/children.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { tmuxIn } from "../support/tmux.ts";
import { textOf, until } from "../support/until.ts";

const BATCH = 45;
const line = (n, width) => `L${n}-${"x".repeat(width)}-E`;

/** Prints the next batch of lines at each Enter. */
const printer = (width) =>
  rawPython(`out("$ "); n = 0
while True:
    if b"\\r" not in read(): continue
    for n in range(n + 1, n + ${BATCH + 1}): out(f"\\rL{n}-{'x' * ${width}}-E\\r\\n")
    out("$ ")`);

/**
 * Whether `raw` has the paint for the `n`th resize, each of which asks for the cursor once. Merely
 * one more paint would not do: the end of an earlier one can reach `raw` after its text is on show.
 */
const hasRepainted = (raw, n) => raw.split(CURSOR_QUERY)[n]?.includes(END_UPDATE);

async function paneOf(box, mode, [cols, rows]) {
  const tmux = box.tmux ??= tmuxIn(box);
  const attach = [...RELAYKIT, "attach", "work", "--mode", mode].map(shellQuote).join(" ");
  await tmux("new", "-d", "-s", mode, "-x", `${cols}`, "-y", `${rows}`, attach);
  await tmux("pipe-pane", "-t", mode, `cat >>${mode}.raw`);
  const text = () => tmux("capture-pane", "-p", "-J", "-S", "-", "-t", mode);
  let resizes = 0;
  await until(async () => (await text()).includes("$"));
  return {
    enter: () => tmux("send-keys", "-t", mode, "Enter"),
    shows: (n) => until(async () => new RegExp(`L${n}-[^$]*\\$`).test(await text())),
    async resize([cols, rows]) {
      await tmux("resize-window", "-t", mode, "-x", `${cols}`, "-y", `${rows}`);
      resizes++;
      await until(() => hasRepainted(textOf(box.path(`${mode}.raw`)), resizes));
    },
    /** Without the breaks between rows, which depend on the width at which they were drawn. */
    joined: async () => (await text()).replace(/[\s$]/g, ""),
  };
}

async function assertEachOnce(pane, count, width) {
  const lines = (await pane.joined()).split(/(?=L\d)/).slice(0, count);
  assertEquals(lines, Array.from({ length: count }, (_, i) => line(i + 1, width)));
}

const CHAIN = [[80, 12], [120, 30], [50, 24], [130, 24], [60, 15], [80, 24]];

for (const [mode, width] of [["drive", 5], ["drive", 110], ["passthrough", 110], ["view", 5]]) {
  e2e(
    `resizing tmux round ${mode} with lines of ${width} loses and repeats no line`,
    async (box) => {
      await box.serve("work", printer(width));
      const pane = await paneOf(box, mode, [80, 24]);
      let printed = 0;
      const print = async () => {
        await (mode === "view" ? box.ok("send", "work", "") : pane.enter());
        await pane.shows(printed += BATCH);
      };
      // A window that is cropped already cannot shrink again without a repeat.
      for (const size of mode === "view" ? CHAIN.slice(0, 2) : CHAIN) {
        await print();
        await pane.resize(size);
      }
      await print();
      await assertEachOnce(pane, printed - BATCH, width);
    },
  );
}

e2e("resizing a terminal that answers late, as over a slow link, loses no line", async (box) => {
  await box.serve("work", printer(110));
  const terminal = await box.attach("work", "passthrough");
  let printed = 0;
  const print = () => {
    terminal.type("\r");
    return terminal.waitFor(new RegExp(`L${printed += BATCH}-[^$]*\\$`));
  };
  for (const [i, [cols, rows]] of CHAIN.entries()) {
    await print();
    terminal.resize(cols, rows);
    await terminal.stopReading(250);
    await terminal.until(() => hasRepainted(terminal.raw, i + 1));
  }
  await print();
  const joined = () => terminal.lines({ scrollback: true }).join("").replace(/[\s$]/g, "");
  await assertEachOnce({ joined }, printed - BATCH, 110);
});

e2e("two drivers of different sizes who take turns each get every line once", async (box) => {
  await box.serve("work", printer(110));
  const panes = [await paneOf(box, "drive", [100, 24]), await paneOf(box, "passthrough", [60, 15])];
  for (let turn = 1; turn <= 6; turn++) {
    await panes[turn % 2].enter();
    for (const pane of panes) await pane.shows(turn * BATCH);
  }
  for (const pane of panes) await assertEachOnce(pane, 5 * BATCH, 110);
});

e2e("a cropped viewer that is resized again may repeat a line, and loses none", async (box) => {
  await box.serve("work", printer(5));
  const pane = await paneOf(box, "view", [80, 24]);
  for (const [i, size] of [...CHAIN, [80, 25]].entries()) {
    await box.ok("send", "work", "");
    await pane.shows((i + 1) * BATCH);
    await pane.resize(size);
  }
  const shown = await pane.joined();
  const all = Array.from({ length: CHAIN.length * BATCH }, (_, i) => line(i + 1, 5));
  assertEquals(all.filter((line) => !shown.includes(line)), []);
});
