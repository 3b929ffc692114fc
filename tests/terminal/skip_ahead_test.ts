import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { encode } from "../../lib/bytes.ts";
import { Emulator } from "../../lib/terminal/emulator.ts";
import { Screen } from "../../lib/terminal/screen.ts";
import {
  anyPiece,
  chunksOf,
  observed,
  paintedRow,
  plainModel,
  plainPiece,
  runs,
  sizes,
  streamOf,
} from "./streams.ts";

const HISTORY = 5;
const patiences = fc.record({
  unskippableBytes: fc.integer({ min: 1, max: 200 }),
  plainBytes: fc.integer({ min: 50, max: 3000 }),
  chunks: fc.integer({ min: 2, max: 200 }),
});
const lengths = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 5 });
/** Floods, with any state before and between them. */
const floods = fc.array(fc.tuple(streamOf(anyPiece, 12), streamOf(plainPiece, 400)), {
  maxLength: 3,
})
  .map((parts) => parts.flat().join(""));

/** Counts the bytes that any emulator parses, until disposed. */
function countParsing() {
  const { parse } = Emulator.prototype;
  const counter = { bytes: 0, [Symbol.dispose]: () => Emulator.prototype.parse = parse };
  Emulator.prototype.parse = function (bytes) {
    counter.bytes += bytes.length;
    parse.call(this, bytes);
  };
  return counter;
}

/** Checks that skipping changes nothing that `view` sees, and gives how many `streams` had a skip. */
async function countEqualSkips(streams, view) {
  let skipped = 0;
  const property = fc.property(
    sizes,
    streams,
    lengths,
    patiences,
    (size, text, lengths, patience) => {
      // The probe shows up a wrong pen or a wrong wait to wrap.
      const bytes = encode(`${text}probe`);
      const plain = plainModel(size, HISTORY, bytes);
      using parsed = countParsing();
      using screen = new Screen(size, { history: HISTORY, patience });
      for (const chunk of chunksOf(bytes, lengths)) screen.write(chunk);
      assertEquals(view(screen), view(plain));
      if (parsed.bytes < bytes.length) skipped++;
    },
  );
  await fc.assert(property, runs(400));
  return skipped;
}

Deno.test("the model that skips ahead equals the one that parses everything", async () => {
  const skipped = await countEqualSkips(floods, (model) => observed(model, HISTORY));
  assert(skipped > 40, `only ${skipped} streams reached the shortcut`);
});

Deno.test("the model that skips redraws equals the one that parses everything", async () => {
  const parts = fc.tuple(streamOf(anyPiece, 12), streamOf(paintedRow, 60), streamOf(plainPiece, 9));
  const redraws = fc.array(parts, { minLength: 1, maxLength: 3 }).map((all) => all.flat().join(""));
  const wrapped = ({ terminal: { buffer: { active }, rows } }) =>
    Array.from({ length: rows }, (_, y) => active.getLine(active.baseY + y).isWrapped);
  const view = (model) => ({ ...observed(model, HISTORY), wrapped: wrapped(model) });
  const skipped = await countEqualSkips(redraws, view);
  assert(skipped > 100, `only ${skipped} streams reached the shortcut`);
});

Deno.test("with wrapping off, what overwrites half of a wide character erases it all", () => {
  const { terminal } = plainModel({ cols: 4, rows: 2 }, HISTORY, "\x1b[?7l世界e");
  assertEquals(terminal.buffer.active.getLine(0).translateToString(), "世 e");
});

Deno.test("a skipped redraw that empties a row still parts it from the row above", () => {
  const patience = { unskippableBytes: 1, plainBytes: 50, chunks: 9 };
  using screen = new Screen({ cols: 4, rows: 3 }, { patience });
  screen.write(encode("wrapped\x1b[2H\x1b[K\x1b[2Hnew\x1b[K"));
  assertEquals(screen.terminal.buffer.active.getLine(1).isWrapped, false);
});

Deno.test("a query in a flood is answered from the screen as it was at that byte", async () => {
  const property = fc.property(
    sizes,
    floods,
    lengths,
    patiences,
    (size, text, lengths, patience) => {
      const bytes = encode(`${text}\x1b[6nmore\r\n`);
      const [expected, replies] = [[], []];
      const plain = plainModel(size, HISTORY);
      plain.terminal.onData((reply) => expected.push(reply));
      plain.parse(bytes);
      using screen = new Screen(size, {
        history: HISTORY,
        patience,
        onAnswer: (answer) => replies.push(answer.text({})),
      });
      for (const chunk of chunksOf(bytes, lengths)) screen.write(chunk);
      assertEquals(replies, expected);
    },
  );
  await fc.assert(property, runs(150));
});
