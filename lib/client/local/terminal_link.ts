/** A session's terminal on this machine, for a front end that has an emulator of its own. */
import { Failure } from "../../failure.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { sameSize, type Size } from "../../terminal/size.ts";
import { onAbort } from "../../wait.ts";
import type { Channel } from "../../wire/channel.ts";
import { readFromHost, sendInput } from "../../wire/client.ts";
import type { Ending } from "../../wire/messages.ts";
import { connectSession } from "./connect.ts";

/** Keys that the program has yet to read. A person's longest paste is far less. */
const MAX_UNREAD_BYTES = 8 << 20;

/** After `size`, start with an empty screen of that size. Bytes hold only until the next value. */
export type TerminalNews =
  | { readonly type: "output"; readonly bytes: Uint8Array }
  | ({ readonly type: "size" } & Size)
  | ({ readonly type: "end" } & Ending);

/** The screen, and then the output. It reads as a viewer, so it never slows the program. */
export async function* watchTerminal(
  { dir, id, name }: SessionInfo,
  signal: AbortSignal,
): AsyncIterable<TerminalNews> {
  // A new connection gets a new paint, which is what a screen needs after each change of size.
  for (let resized = true; resized && !signal.aborted;) {
    const hello = { mode: "view", output: true, session: id } as const;
    using channel = (await connectSession(dir, hello)).channel;
    using _leaving = onAbort(signal, () => channel.close());
    let size: Size | undefined;
    resized = false;
    for (let news; !resized && (news = await readFromHost(channel));) {
      if (news.type === "end") return yield news;
      if ("bytes" in news) yield { type: "output", bytes: news.bytes };
      if (news.type !== "status") continue;
      if (size) resized = !sameSize(size, news.size);
      else yield { type: "size", ...size = news.size };
    }
  }
  if (!signal.aborted) throw new Failure(`the host of "${name}" went away`);
}

/** Types into a session as a person does. Opening one marks a flow's step. */
export class TerminalKeyboard implements Disposable {
  private constructor(private readonly channel: Channel) {}

  /** With a `size`, the session takes that. */
  static async open({ dir, id }: SessionInfo, size?: Size): Promise<TerminalKeyboard> {
    const window = size && { view: size, wants: size };
    const { channel } = await connectSession(dir, { mode: "drive", session: id, window });
    // The host's messages are of no use here, but it drops a client that leaves them unread.
    (async (): Promise<void> => {
      while (await channel.readBytes());
    })();
    return new TerminalKeyboard(channel);
  }

  type(keys: Uint8Array): void {
    if (this.channel.unsent + keys.length > MAX_UNREAD_BYTES) {
      throw new Failure(`more than ${MAX_UNREAD_BYTES >> 20} MiB of keys would wait to be read`);
    }
    sendInput(this.channel, keys);
  }

  /** Leaves once the keys that were typed have been sent. */
  [Symbol.dispose](): void {
    this.channel.drained().then(() => this.channel.close());
  }
}
