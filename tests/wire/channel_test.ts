import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { concat } from "../../lib/bytes.ts";
import { Channel } from "../../lib/wire/channel.ts";
import { runs } from "../terminal/streams.ts";

/** A link that takes as many bytes at each write as `room` says, in turn. */
function narrowLink(room, taken) {
  let turn = 0;
  const take = (bytes, atLeast) => {
    const part = bytes.slice(0, Math.max(atLeast, room[turn++ % room.length]));
    taken.push(part);
    return part.length;
  };
  return { writeNow: (bytes) => take(bytes, 0), write: (bytes) => Promise.resolve(take(bytes, 1)) };
}

Deno.test("borrowed bytes arrive whole and in order, though their buffer is used again", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.uint8Array({ maxLength: 40 }), fc.boolean())),
      fc.array(fc.nat(50), { minLength: 1 }),
      async (writes, room) => {
        const taken = [];
        const channel = new Channel(narrowLink(room, taken));
        const buffer = new Uint8Array(40);
        for (const [bytes, waits] of writes) {
          buffer.set(bytes);
          channel.writeBorrowed(buffer.subarray(0, bytes.length));
          buffer.fill(0);
          if (waits) await channel.drained();
        }
        await channel.drained();
        assertEquals(concat(taken), concat(writes.map(([bytes]) => bytes)));
      },
    ),
    runs(200),
  ));
