/** The far end of the calls in `calls.ts`. */
import { Failure, messageOf } from "../failure.ts";
import { Bell } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import { type Call, CallMessage, encodeLine, WINDOW } from "./calls.ts";
import { readLines } from "./long_lines.ts";
import { MAX_REQUEST_BYTES } from "./remote_messages.ts";

/** Carries out a call. `signal` aborts when nobody waits for it any more. */
export type Dispatch = (call: Call, signal: AbortSignal) => unknown;

interface Running {
  readonly stop: AbortController;
  readonly bell: Bell;
  /** How many items the near side has taken. */
  read: number;
}

/** Serves calls until the near side hangs up, then lets those that are under way finish. */
export async function serveCalls(channel: Channel, dispatch: Dispatch): Promise<void> {
  const running = new Map<number, Running>();
  const work = new Set<Promise<void>>();
  const halt = ({ stop, bell }: Running): void => {
    stop.abort();
    bell.ring();
  };
  for await (const line of readLines(channel, MAX_REQUEST_BYTES)) {
    const message = CallMessage.parse(JSON.parse(line));
    const known = running.get(message.call);
    if ("method" in message) {
      const state = { stop: new AbortController(), bell: new Bell(), read: 0 };
      running.set(message.call, state);
      const done = carryOut(channel, message, state, dispatch).finally(() => {
        running.delete(message.call);
        work.delete(done);
      });
      work.add(done);
    } else if (known && "read" in message) {
      known.read = message.read;
      known.bell.ring();
    } else if (known) halt(known);
  }
  running.forEach(halt);
  await Promise.all(work);
}

async function carryOut(
  channel: Channel,
  request: Call,
  state: Running,
  dispatch: Dispatch,
): Promise<void> {
  const { call } = request;
  const { signal } = state.stop;
  try {
    const result = await dispatch(request, signal);
    if (!isStream(result)) {
      return await channel.write(encodeLine({ call, item: result, last: true }));
    }
    let sent = 0;
    for await (const item of result) {
      while (sent - state.read >= WINDOW && !signal.aborted) await state.bell.wait();
      if (signal.aborted) return;
      sent++;
      await channel.write(encodeLine({ call, item }));
    }
    await channel.write(encodeLine({ call, last: true }));
  } catch (error) {
    const { kind, code } = error instanceof Failure ? error : new Failure("");
    const failure = { message: messageOf(error), kind, code };
    await channel.write(encodeLine({ call, failure, last: true }));
  }
}

function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}
