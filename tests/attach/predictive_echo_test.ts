import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { PredictiveEcho } from "../../lib/attach/predictive_echo.ts";
import { encode } from "../../lib/bytes.ts";
import { cursorRestorer } from "../../lib/terminal/cursor_state.ts";
import { anyPiece, observed, plainModel, runs, sizes } from "../terminal/streams.ts";

const HISTORY = 100;
const PAINTED_CURSOR = "\x1b[7m \x1b[m\b";

/** A terminal of `size` behind predictive echo. */
async function predicting(size) {
  const terminal = plainModel(size, HISTORY);
  const echo = new PredictiveEcho({ writeBorrowed: (bytes) => terminal.parse(bytes) }, "always", {
    repaint: () => echo.paint(new Uint8Array(), size),
  });
  await echo.measured(0);
  return { terminal, echo };
}

/** Stricter than what the eye sees: it tells a space from an empty cell. */
function everything(emulator) {
  const { active } = emulator.terminal.buffer;
  const rows = Array.from({ length: active.length }, (_, y) => active.getLine(y));
  return {
    ...observed(emulator, HISTORY),
    rows: rows.map((row) => [row.translateToString(true), row.isWrapped]),
    state: cursorRestorer(emulator),
  };
}

Deno.test("predictions leave no trace, whatever is typed and printed", async () => {
  const letter = fc.constantFrom(..."ab1 ");
  const step = fc.oneof(
    { weight: 3, arbitrary: fc.record({ output: anyPiece }) },
    {
      weight: 1,
      arbitrary: fc.record({
        output: fc.constantFrom("\u0301", "\x1b[2b", "\x1b[?25l\x1b[7m  \x1b[m\b\b"),
      }),
    },
    { weight: 1, arbitrary: fc.record({ typed: fc.constantFrom("x", "\r", "\x7f", "é") }) },
    {
      weight: 3,
      arbitrary: fc.tuple(letter, fc.string({ unit: letter, maxLength: 5 }))
        .map(([first, rest]) => ({ typed: first + rest, output: first })),
    },
  );
  let drawings = 0;
  await fc.assert(
    fc.asyncProperty(sizes, fc.array(step, { maxLength: 40, size: "max" }), async (size, steps) => {
      const { terminal, echo } = await predicting(size);
      const plain = plainModel(size, HISTORY);
      for (const { typed = "", output = "" } of steps) {
        echo.typed(encode(typed));
        echo.write(encode(output));
        plain.parse(encode(output));
        drawings += +(terminal.core.buffers.active.x !== plain.core.buffers.active.x);
      }
      echo.forgetScreen();
      assertEquals(everything(terminal), everything(plain));
    }),
    runs(400),
  );
  assert(drawings > 200, `only ${drawings} steps drew anything`);
});

Deno.test("predictions cover no text, keep off the last column, and reveal nothing concealed", async () => {
  const cases = [
    ["> ", "> abcdefg"],
    [">     |\x1b[3G", "> abcd|"],
    ["> \x1b[8m", "> a"],
    ["> \x1b[?25l", "> a"],
    [`> \x1b[?25l${PAINTED_CURSOR}`, "> abcdef ", `a${PAINTED_CURSOR}`],
  ];
  for (const [prompt, expected, echoed = "a"] of cases) {
    const { terminal, echo } = await predicting({ cols: 10, rows: 2 });
    echo.write(encode(prompt));
    echo.typed(encode("abcdefghijk"));
    echo.write(encode(echoed));
    assertEquals(terminal.terminal.buffer.active.getLine(0).translateToString(true), expected);
    echo.forgetScreen();
  }
});
