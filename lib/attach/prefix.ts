/** Takes relaykit's own commands out of what a person types. */
import { isTyping, type Key } from "../terminal/keys.ts";

export type KeyCommand = "detach" | "hold" | "help";

const COMMANDS: Readonly<Record<string, KeyCommand>> = { d: "detach", h: "hold", "?": "help" };
const CTRL_C = 3;

export interface Sorted {
  /** Commands and keys for the child, in the order typed. Nothing follows a `detach`. */
  readonly items: (KeyCommand | Key)[];
  /** The prefix, if it was the last key and its command is still to come. */
  readonly pending: Key | undefined;
}

/** Sorts `keys`. A prefix that no command follows was meant for the child, and is not lost. */
export function sortKeys(
  keys: readonly Key[],
  pending: Key | undefined,
  { prefix, ctrlCDetaches }: { prefix: number; ctrlCDetaches: boolean },
): Sorted {
  const items: Sorted["items"] = [];
  for (const key of keys) {
    const command = pending && isTyping(key) ? commandOf(key) : undefined;
    if (!isTyping(key)) {
      if (key.code !== prefix) items.push(key);
    } else if (command === "detach" || (ctrlCDetaches && key.code === CTRL_C)) {
      return { items: [...items, "detach"], pending: undefined };
    } else if (!pending) {
      if (key.code === prefix) pending = key;
      else items.push(key);
    } else {
      if (!command) items.push(...key.code === prefix ? [key] : [pending, key]);
      else if (key.kind !== "text" || key.bytes.length === 1) items.push(command);
      else items.push(command, { kind: "text", bytes: key.bytes.subarray(1) });
      pending = undefined;
    }
  }
  return { items, pending };
}

function commandOf({ kind, bytes, code }: Key): KeyCommand | undefined {
  return COMMANDS[String.fromCharCode(kind === "text" ? bytes[0] : code ?? 0)];
}

/** A control key as people write it, such as `Ctrl+]`. */
export function keyName(code: number): string {
  return `Ctrl+${String.fromCharCode(code + 0x40)}`;
}
