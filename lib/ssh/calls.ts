/**
 * Calls of `Sessions` and `Session` across one `ssh`, as lines of JSON. Each call has a number, so
 * several can be under way. A method gives one result, or a stream of items and then its end.
 */
import * as z from "../deps/zod.ts";
import { encode } from "../bytes.ts";

/** Room for a screen with all its history, or a long diff. */
export const MAX_LINE_BYTES = 128 << 20;
/** How many items of a stream may be on their way unread, so that a slow reader holds little. */
export const WINDOW = 256;

/** What the near side says. `read` counts items that it has taken, and `stop` ends a stream. */
export const CallMessage = z.union([
  z.object({
    call: z.int(),
    method: z.string(),
    /** For a method of one session. */
    session: z.optional(z.object({ name: z.string(), id: z.string() })),
    args: z.array(z.unknown()),
  }),
  z.object({ call: z.int(), read: z.int() }),
  z.object({ call: z.int(), stop: z.literal(true) }),
]);
export type CallMessage = z.infer<typeof CallMessage>;
export type Call = Extract<CallMessage, { method: string }>;

/** What the far side says. A result is one `item` that is also `last`. */
export const ReplyMessage = z.object({
  call: z.int(),
  item: z.optional(z.unknown()),
  last: z.optional(z.boolean()),
  failure: z.optional(z.object({
    message: z.string(),
    kind: z.enum(["failed", "usage", "unreachable", "denied"]),
    code: z.optional(z.string()),
  })),
});
export type ReplyMessage = z.infer<typeof ReplyMessage>;

export function encodeLine(message: CallMessage | ReplyMessage): Uint8Array {
  return encode(`${JSON.stringify(message)}\n`);
}
