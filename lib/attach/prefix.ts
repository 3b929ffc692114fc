/** Takes relaykit's own commands out of what a person types. */
import { decode, encode } from "../bytes.ts";
import { isTyping, type Key } from "../terminal/keys.ts";
import { latinKey } from "../terminal/layouts.ts";

/** Which other session to go to. */
export type Way = "next" | "previous" | "attention";
export type KeyCommand = "detach" | "hold" | "help" | Way;

const COMMANDS: Readonly<Record<string, KeyCommand>> = { d: "detach", h: "hold", "?": "help" };
const WAYS: Readonly<Record<string, Way>> = { n: "next", p: "previous", a: "attention" };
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
  { prefix, ctrlCDetaches, switches }: {
    prefix: number;
    ctrlCDetaches: boolean;
    switches?: boolean;
  },
): Sorted {
  const items: Sorted["items"] = [];
  for (const key of keys) {
    const command = pending && isTyping(key) ? commandOf(key, switches) : undefined;
    if (!isTyping(key)) {
      if (key.code !== prefix) items.push(key);
    } else if (command === "detach" || (ctrlCDetaches && key.code === CTRL_C)) {
      return { items: [...items, "detach"], pending: undefined };
    } else if (!pending) {
      if (key.code === prefix) pending = key;
      else items.push(key);
    } else {
      if (!command) items.push(...key.code === prefix ? [key] : [pending, key]);
      else items.push(command, ...afterFirstCharacter(key));
      pending = undefined;
    }
  }
  return { items, pending };
}

/** A command goes by the letter typed, or by the key's place if the layout has no Latin letters. */
function commandOf({ kind, bytes, code, base }: Key, switches = false): KeyCommand | undefined {
  const typed = kind === "text" ? firstCharacter(bytes).codePointAt(0)! : code ?? 0;
  const letter = String.fromCharCode(typed < 0x80 ? typed : base ?? latinKey(typed));
  return COMMANDS[letter] ?? (switches ? WAYS[letter] : undefined);
}

function firstCharacter(bytes: Uint8Array): string {
  return [...decode(bytes.subarray(0, 4))][0];
}

function afterFirstCharacter({ kind, bytes }: Key): Key[] {
  const rest = kind === "text" && bytes.subarray(encode(firstCharacter(bytes)).length);
  return rest && rest.length > 0 ? [{ kind, bytes: rest }] : [];
}

/** A control key as people write it, such as `Ctrl+]`. */
export function keyName(code: number): string {
  return `Ctrl+${String.fromCharCode(code + 0x40)}`;
}
