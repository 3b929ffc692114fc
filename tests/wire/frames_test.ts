import { assert, assertEquals, assertRejects } from "@std/assert";
import * as fc from "fast-check";
import { concat } from "../../lib/bytes.ts";
import { Channel } from "../../lib/wire/channel.ts";
import { encodeFrame, MAX_PAYLOAD_BYTES, ProtocolError } from "../../lib/wire/frames.ts";
import { parseGreeting } from "../../lib/wire/greeting.ts";
import { runs } from "../terminal/streams.ts";

/** A channel that reads `bytes` in pieces whose lengths repeat `lengths`. */
function reading(bytes, lengths) {
  let [at, turn] = [0, 0];
  return new Channel({
    read(buffer) {
      const piece = bytes.subarray(
        at,
        at + Math.min(lengths[turn++ % lengths.length], buffer.length),
      );
      buffer.set(piece);
      at += piece.length;
      return Promise.resolve(piece.length || null);
    },
  });
}

const payloads = fc.oneof(
  fc.uint8Array(),
  fc.integer({ min: 4000, max: 300_000 }).map((length) =>
    Uint8Array.from({ length }, (_, i) => i % 251)
  ),
);
const frames = fc.oneof(
  fc.record({ type: fc.constantFrom("input", "paint"), bytes: payloads }, {
    noNullPrototype: true,
  }),
  fc.record({ type: fc.constant("output"), offset: fc.maxSafeNat(), bytes: payloads }, {
    noNullPrototype: true,
  }),
  fc.string({ unit: "grapheme" }).map((text) => ({ type: "message", json: { text } })),
);
const lengths = fc.tuple(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 500, max: 500_000 }));

Deno.test("frames come out as they went in, however the stream is cut", async () => {
  const property = fc.asyncProperty(
    fc.array(frames, { maxLength: 6 }),
    lengths,
    async (sent, lengths) => {
      const channel = reading(concat(sent.map((frame) => encodeFrame(frame))), lengths);
      for (const frame of sent) assertEquals(await channel.readFrame(), frame);
      assertEquals(await channel.readFrame(), undefined);
    },
  );
  await fc.assert(property, runs(100));
});

Deno.test("any bytes give frames, the end or a protocol error", async () => {
  const noise = fc.array(
    fc.oneof(fc.constantFrom(0, 0, 0, 1, 9, 0x49, 0x4a, 0x4f, 0x7b), fc.nat(255)),
  );
  const property = fc.asyncProperty(noise, async (bytes) => {
    const channel = reading(Uint8Array.from(bytes), [3]);
    try {
      while (await channel.readFrame());
    } catch (error) {
      assert(error instanceof ProtocolError, `${error}`);
    }
  });
  await fc.assert(property, runs(1000));
});

Deno.test("an oversize frame is refused by its header alone", async () => {
  const header = encodeFrame({ type: "input", bytes: new Uint8Array(MAX_PAYLOAD_BYTES + 1) })
    .subarray(0, 5);
  await assertRejects(() => reading(header, [5]).readFrame(), ProtocolError, "over the limit");
});

Deno.test("only the exact greetings are understood", () => {
  assertEquals(parseGreeting("HELLO drive"), { dialect: "plain", mode: "drive" });
  assertEquals(parseGreeting("RELAYKIT 12"), { dialect: "framed", version: 12 });
  const near = [
    "HELLO",
    "HELLO view ",
    " HELLO view",
    "HELLO VIEW",
    "HELLO view\r",
    "RELAYKIT",
    "RELAYKIT x",
  ];
  assertEquals(near.filter(parseGreeting), []);
});
