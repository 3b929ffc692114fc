import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { concat, decode, encode } from "../../lib/bytes.ts";
import { paint } from "../../lib/terminal/paint.ts";
import { Screen } from "../../lib/terminal/screen.ts";
import { anyPiece, observed, plainModel, runs, sizes, streamOf } from "./streams.ts";

const HISTORY = 500;

function screenAfter(size, ...streams) {
  const screen = new Screen(size, { history: HISTORY });
  for (const stream of streams) screen.write(typeof stream === "string" ? encode(stream) : stream);
  return screen;
}

/**
 * With wrapping off or in insert mode, xterm.js leaves half characters in a row, which no sequence
 * can recreate. A stream that uses either has only narrow characters.
 */
function paintable(...parts) {
  const breaksCharacters = ["[?7l", "[4h"].some((mode) => parts.join("").includes(mode));
  return parts.map((part) => breaksCharacters ? part.replace(/世|界|😀|\u0301/gu, "é") : part);
}

const bytesOf = (painted) => concat([...painted.pieces]);

const settings = (
  { modes },
) => [modes.apply().split("\x1b").sort(), modes.keyboard, modes.alternate];

Deno.test("a snapshot at any byte, followed by the rest, equals the whole stream", async () => {
  const property = fc.property(sizes, streamOf(anyPiece, 60), fc.nat(), (size, text, cut) => {
    const whole = encode(...paintable(text));
    const at = cut % (whole.length + 1);
    using host = screenAfter(size, whole.subarray(0, at));
    using late = screenAfter(size, bytesOf(paint(host)), whole.subarray(at));
    host.write(whole.subarray(at));
    assertEquals(observed(late, HISTORY), observed(plainModel(size, HISTORY, whole), HISTORY));
    assertEquals(settings(late), settings(host));
  });
  await fc.assert(property, runs(600));
});

Deno.test("a client that missed any part is repainted to the same screen, with its history once", async () => {
  const stream = streamOf(anyPiece, 40);
  const property = fc.property(sizes, stream, stream, (size, first, second) => {
    const [seen, missed] = paintable(first, second);
    using host = screenAfter(size, seen, missed);
    const scrolled = host.scrolledAt(encode(seen).length);
    using client = screenAfter(size, seen, bytesOf(paint(host, size, { scrolled })));
    assertEquals(observed(client, HISTORY), observed(host, HISTORY));
    assertEquals(settings(client), settings(host));
  });
  await fc.assert(property, runs(300));
});

Deno.test("a flood between the pieces of a paint makes it repeat no line", () => {
  const size = { cols: 80, rows: 24 };
  // From where nothing is skipped to where the lines being painted are all long gone.
  for (let flood = 0; flood <= 4 * HISTORY; flood += 20) {
    const patience = { unskippableBytes: 1 << 20, plainBytes: 1 << 20, chunks: 60 };
    using host = new Screen(size, { history: HISTORY, patience });
    let printed = 0;
    const print = (count) => {
      for (; count > 0; count -= 10) {
        const lines = Array.from({ length: 10 }, () => `${++printed} ${"x".repeat(70)}\r\n`);
        host.write(encode(lines.join("")));
      }
    };
    print(HISTORY);
    using viewer = new Screen(size, { history: 2 * HISTORY });
    let pieces = 0;
    for (const piece of paint(host).pieces) {
      viewer.write(piece);
      if (++pieces === 2) print(flood);
    }
    const seen = viewer.lines({ scrollback: true }).filter(Boolean).map((line) => parseInt(line));
    // The note at a gap is the one line with no number.
    const follows = (n, i) =>
      i === 0 || isNaN(n) || n === seen[i - 1] + 1 ||
      (isNaN(seen[i - 1]) && n > seen[i - 2]);
    assertEquals(seen.filter((n, i) => !follows(n, i)), [], `with ${flood} lines`);
    assertEquals(seen.at(-1), HISTORY);
  }
});

Deno.test("a snapshot carries what xterm's own serializer drops", () => {
  const state =
    "\x1b[?25l\x1b[5 q\x1b]0;title\x07\x1b[?1006h\x1b[>4;2m\x1b]4;1;#aa0000\x07\x1b[>5u";
  using host = screenAfter(
    { cols: 20, rows: 6 },
    `${state}\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\\x1b[4:3mcurly\x1b[2;5r\x1b(0\x1b[3`,
  );
  const snapshot = decode(bytesOf(paint(host)));
  const parts = [...state.split(/(?=\p{Cc}[[\]])/u), "https://example.com", "4:3m", "\x1b[2;5r"];
  assertEquals(parts.filter((part) => !snapshot.includes(part)), []);
  assertEquals(snapshot.slice(-6), "\x1b(0\x1b[3");
});

Deno.test("a smaller window gets the part round the cursor, and is not given live bytes", () => {
  using host = screenAfter({ cols: 10, rows: 4 }, "0123456789\r\nsecond\r\nthi世界\r\n$ ");
  const cropped = paint(host, { cols: 6, rows: 2 });
  using client = screenAfter({ cols: 6, rows: 2 }, bytesOf(cropped));
  assertEquals([client.lines(), cropped.live], [["thi世", "$"], false]);
});

Deno.test("a link on every line leaves no marker to slow scrolling, and recent links are painted", () => {
  const line = (n) => `\x1b]8;id=a;https://example.com/${n}\x1b\\${n}\x1b]8;;\x1b\\\r\n`;
  using host = screenAfter(
    { cols: 10, rows: 4 },
    Array.from({ length: 12_000 }, (_, n) => line(n)).join(""),
  );
  const snapshot = decode(bytesOf(paint(host)));
  assertEquals(
    [host.terminal.markers.length, snapshot.includes("id=a;https://example.com/11999")],
    [0, true],
  );
  assertEquals(host.emulator.core._oscLinkService.getLinkData(1), undefined);
});

Deno.test("a followed line keeps its text through resizes, and no line returns from the history", async () => {
  const widths = fc.array(fc.nat(30), { minLength: 1, maxLength: 30 });
  const property = fc.property(
    widths,
    fc.nat(),
    fc.array(sizes, { maxLength: 4 }),
    (widths, pick, resizes) => {
      const emulator = plainModel({ cols: 10, rows: 5 }, HISTORY);
      const textAt = (line) =>
        emulator.terminal.buffer.normal.getLine(line - emulator.oldestLine).translateToString();
      const followed = widths.map((width, n) => {
        const place = emulator.follow(emulator.cursorLine);
        emulator.parse(encode(`${n}:${"x".repeat(width)}\r\n`));
        return place;
      });
      for (const size of resizes) {
        const before = emulator.scrolled;
        emulator.resize(size);
        assertEquals(emulator.scrolled >= before, true);
        assertEquals(parseInt(textAt(followed[pick % widths.length].line)), pick % widths.length);
      }
    },
  );
  await fc.assert(property, runs(300));
});

Deno.test("after any resizes, a screen ends where its rows do and the alternate one has no history", async () => {
  const steps = fc.array(fc.tuple(streamOf(anyPiece, 20), sizes), { maxLength: 6 });
  const property = fc.property(sizes, fc.nat(3), steps, (size, history, steps) => {
    const emulator = plainModel(size, history);
    for (const [text, size] of steps) {
      emulator.parse(encode(text));
      emulator.resize(size);
      const { normal, active } = emulator.terminal.buffer;
      assertEquals(normal.length - normal.baseY, size.rows);
      if (active.type === "alternate") assertEquals([active.length, active.baseY], [size.rows, 0]);
    }
  });
  const size = (cols, rows) => ({ cols, rows });
  const examples = [
    [size(4, 4), 3, [["", size(4, 3)], ["\x1b[?1049h\x1b[1;2r999999999", size(4, 4)]]],
    [size(6, 7), 0, [["999999999990123456789\x1b[3B", size(4, 8)]]],
  ];
  await fc.assert(property, { ...runs(300), examples });
});
