/** Feeds mutated input to each parser that relaykit wrote, and prints how many cases it got through. */
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { concat, decode, encode } from "../../lib/bytes.ts";
import { Failure } from "../../lib/failure.ts";
import { readCast } from "../../lib/terminal/asciicast.ts";
import { bytesOf, KeySplitter } from "../../lib/terminal/keys.ts";
import { OutputFilter } from "../../lib/terminal/output_filter.ts";
import { paint } from "../../lib/terminal/paint.ts";
import { Screen } from "../../lib/terminal/screen.ts";
import { Channel } from "../../lib/wire/channel.ts";
import { encodeFrame, ProtocolError } from "../../lib/wire/frames.ts";
import { MAX_GREETING_BYTES, parseGreeting } from "../../lib/wire/greeting.ts";
import { ClientMessage } from "../../lib/wire/client_messages.ts";
import { HostMessage } from "../../lib/wire/messages.ts";
import { anyPiece, chunksOf, runs, sizes } from "../terminal/streams.ts";

const [target, cases] = Deno.args;

/** Valid `pieces` among noise, some cut short, some with a byte changed, and some repeated a lot. */
function mutated(pieces) {
  const bytes = pieces.map((piece) => typeof piece === "string" ? encode(piece) : piece);
  const piece = fc.oneof(
    { weight: 6, arbitrary: bytes },
    fc.uint8Array({ maxLength: 6 }),
    fc.tuple(bytes, fc.nat(12)).map(([whole, length]) => whole.subarray(0, length)),
    fc.tuple(bytes, fc.nat(), fc.nat(255)).map(([whole, at, byte]) =>
      whole.with(at % whole.length, byte)
    ),
    fc.tuple(fc.constantFrom(..."9;[\x1b\u0301"), fc.nat(3000)).map(([char, count]) =>
      encode(char.repeat(count))
    ),
  );
  return fc.array(piece, { maxLength: 30, size: "max" }).map(concat);
}

const hello = {
  type: "hello",
  mode: "drive",
  window: { view: { cols: 9, rows: 9 }, wants: { cols: 9, rows: 9 } },
};
const frames = fc.oneof(
  fc.constantFrom(hello, { type: "ping", id: 1 }, {
    type: "painted",
    offset: 1,
    rows: 2,
    live: true,
  })
    .map((json) => encodeFrame({ type: "message", json })),
  fc.jsonValue().map((json) => encodeFrame({ type: "message", json })),
  fc.uint8Array().map((bytes) => encodeFrame({ type: "output", offset: 7, bytes })),
);
const greetings = fc.constantFrom("HELLO view\n", "RELAYKIT 1\n", "RELAYKIT 1\n", "RELAYKIT", "");
const keys = fc.constantFrom(
  ..."a \x03 \x1b \x1b[A \x1b[200~ \x1b[201~ \x1b[93;5u \x1b[M \x1b]11;x\x07 \x1bP".split(" "),
);
const castLines = fc.constantFrom('[0.1,"o","é"]\n', '[1,"r","9x9"]\n', '[2,"i","x"]\r\n', "\n");

const screen = new Screen({ cols: 10, rows: 5 }, { history: 50 });
const castFile = Deno.makeTempFileSync();
const only = (type) => (error) => assert(error instanceof type, error.stack);

const TARGETS = {
  "greeting and frames": fc.asyncProperty(greetings, mutated(frames), async (greeting, bytes) => {
    let rest = concat([encode(greeting), bytes]);
    const channel = new Channel({
      read(buffer) {
        const piece = rest.subarray(0, Math.min(buffer.length, 97));
        buffer.set(piece);
        rest = rest.subarray(piece.length);
        return Promise.resolve(piece.length || null);
      },
    });
    await (async () => {
      parseGreeting(await channel.readLine(MAX_GREETING_BYTES) ?? "");
      for (let frame; (frame = await channel.readFrame());) {
        for (const schema of [ClientMessage, HostMessage]) schema.safeParse(frame.json);
      }
    })().catch(only(ProtocolError));
  }),
  keys: fc.property(mutated(keys), fc.integer({ min: 1, max: 300 }), (bytes, length) => {
    const splitter = new KeySplitter();
    const split = [...chunksOf(bytes, [length])].flatMap((chunk) => splitter.push(chunk));
    assertEquals(decode(bytesOf([...split, ...splitter.flush()])), decode(bytes));
  }),
  // One screen takes every case, so that whatever it keeps adds up.
  "escape scanner": fc.property(mutated(anyPiece), sizes, sizes, (bytes, size, view) => {
    const filter = Object.assign(new OutputFilter(), { rows: view.rows });
    for (const chunk of chunksOf(bytes, [97])) [screen.write(chunk), filter.push(chunk)];
    screen.resize(size);
    for (const piece of paint(screen, view).pieces) filter.push(piece);
    assertEquals(screen.lines().length, size.rows);
  }),
  recordings: fc.asyncProperty(fc.nat(60), mutated(castLines), async (kept, bytes) => {
    Deno.writeFileSync(
      castFile,
      concat([encode('{"version":2,"width":9,"height":9}\n'.slice(0, kept)), bytes]),
    );
    await Array.fromAsync(readCast(castFile)).catch(only(Failure));
  }),
};

await fc.assert(TARGETS[target], runs(Number(cases)));
Deno.removeSync(castFile);
console.log(`${cases} cases`);
