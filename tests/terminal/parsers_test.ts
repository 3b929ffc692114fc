import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { concat, decode, encode } from "../../lib/bytes.ts";
import { EscapeScanner, MAX_SEQUENCE_BYTES } from "../../lib/terminal/escape_scanner.ts";
import { bytesOf, KeySplitter } from "../../lib/terminal/keys.ts";
import { OutputFilter } from "../../lib/terminal/output_filter.ts";
import { printable, printableLines, shellQuote } from "../../lib/terminal/printable.ts";
import { anyPiece, chunksOf, observed, plainModel, runs, sizes, streamOf } from "./streams.ts";

const lengths = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 });
const noise = fc.array(fc.constantFrom(...encode("\x1b\x1b[]P_\\\x07\x18;?<0123m~uOMa\r é")), {
  maxLength: 60,
})
  .map((bytes) => Uint8Array.from(bytes));

Deno.test("the scanner finds the same sequences however its input is cut", async () => {
  const scan = (chunks) => {
    const found = [];
    const scanner = new EscapeScanner("mu~", (start, end) => found.push([start, end]));
    for (const chunk of chunks) scanner.scan(chunk);
    return [found, scanner.boundary];
  };
  const property = fc.property(noise, lengths, (bytes, lengths) => {
    assertEquals(scan(chunksOf(bytes, lengths)), scan([bytes]));
  });
  await fc.assert(property, runs(2000));
});

Deno.test("the scanner and a terminal agree on whether a sequence is unfinished", async () => {
  const property = fc.property(streamOf(anyPiece, 20), fc.nat(), (text, cut) => {
    const bytes = encode(text).subarray(0, cut % (encode(text).length + 1));
    const scanner = new EscapeScanner("", () => {});
    scanner.scan(bytes);
    const whole = bytes.subarray(0, scanner.boundary);
    assertEquals(
      plainModel({ cols: 9, rows: 3 }, 0, whole).core._inputHandler._parser.currentState,
      0,
    );
    assert(!decode(whole).includes("\ufffd"));
  });
  await fc.assert(property, runs(300));
});

Deno.test("splitting keys changes no byte, whatever comes and however it is cut", async () => {
  const property = fc.property(fc.oneof(noise, fc.uint8Array()), lengths, (bytes, lengths) => {
    const splitter = new KeySplitter();
    const keys = [...chunksOf(bytes, lengths)].flatMap((chunk) => splitter.push(chunk));
    assertEquals([...bytesOf([...keys, ...splitter.flush()])], [...bytes]);
  });
  await fc.assert(property, runs(2000));
});

Deno.test("keys, pastes, reports and replies are told apart", () => {
  const table = {
    "héllo": ["text", undefined],
    "\x03": ["key", 3],
    "\x1b[99;5u": ["key", 3],
    "\x1b[93;69u": ["key", 0x1d],
    "\x1b[27;5;93~": ["key", 0x1d],
    "\x1b[47;2u": ["key", 0x3f],
    "\x1b[A": ["key", undefined],
    "\x1b[93;5:3u": ["event", 0x1d],
    "\x1b[57442;5u": ["event", undefined],
    "\x1b[I": ["event", undefined],
    "\x1b[<0;3;4M": ["event", undefined],
    "\x1b[12;40R": ["reply", undefined],
    "\x1b[?62;4c": ["reply", undefined],
    "\x1b]11;rgb:0/0/0\x1b\\": ["reply", undefined],
    "\x1b[200~": ["paste", undefined],
  };
  for (const [input, expected] of Object.entries(table)) {
    const keys = new KeySplitter().push(encode(input));
    assertEquals(keys.map(({ kind, code }) => [kind, code]), [expected], JSON.stringify(input));
  }
});

Deno.test("through the filter, a taller terminal shows the child's screen and answers nothing", async () => {
  const property = fc.property(sizes, streamOf(anyPiece, 50), lengths, (size, text, lengths) => {
    // Below a scroll region of its own, only the terminal's edge would stop the child's cursor. And
    // terminals differ on the cursor of a new alternate screen, so programs set it.
    const bytes = encode(
      text.replace(/\p{Cc}\[\d+;\d+r/gu, "").replaceAll("1049h", "1049h\x1b[H\x1b7"),
    );
    const filter = Object.assign(new OutputFilter(), { rows: size.rows });
    const tall = plainModel({ ...size, rows: size.rows + 1 }, 0, `\x1b[1;${size.rows}r`);
    const replies = [];
    tall.terminal.onData((reply) => replies.push(reply));
    tall.parse(concat([...chunksOf(bytes, lengths)].map((chunk) => filter.push(chunk))));
    const [actual, expected] = [observed(tall, 0), observed(plainModel(size, 0, bytes), 0)];
    assertEquals([actual.active.slice(0, -1), actual.cursor, replies], [
      expected.active,
      expected.cursor,
      [],
    ]);
    assert(!actual.active.at(-1).includes("<"), "nothing is printed on the last row");
  });
  await fc.assert(property, runs(500));
});

Deno.test("the filter passes on a sequence that is too long to hold, in bounded memory", () => {
  const filter = new OutputFilter();
  const image = encode(`\x1b]1337;File=${"A".repeat(3 * MAX_SEQUENCE_BYTES)}\x07after`);
  const parts = [...chunksOf(image, [65_536])].map((chunk) => filter.push(chunk));
  assert(parts.every(({ length }) => length <= MAX_SEQUENCE_BYTES + 65_536));
  assertEquals(concat(parts), image);
});

Deno.test("printable text holds nothing that a terminal obeys, and a quoted word is one word", async () => {
  const nasty = fc.string({ unit: fc.constantFrom(..."a '\"$`\\;*~=\n\r\t\x1b\x07\x9b\u202eé") });
  const property = fc.property(nasty, (text) => {
    assert(!/[\p{Cc}\u202e]/u.test(printable(text)));
    assert(!/\p{Cc}/u.test(printableLines(text).replace(/[\n\t]/g, "")));
    const args = ["-c", `printf '<%s>' ${shellQuote(text)}`];
    assertEquals(decode(new Deno.Command("sh", { args }).outputSync().stdout), `<${text}>`);
  });
  await fc.assert(property, runs(100));
});
