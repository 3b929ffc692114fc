/** Applies a person's keys to the state of `top`. */
import { decode } from "../bytes.ts";
import { MAX_MESSAGE_BYTES } from "../protocol/session_info.ts";
import type { Key } from "../terminal/keys.ts";
import { PASTE_END, PASTE_START } from "../terminal/sequences.ts";
import type { Actions } from "./actions.ts";
import { type Field, type Page, rowsOf, type State } from "./state.ts";

/** What only the shell round this can do. */
export type Request = "attach" | "errand" | "quit";

const NAMES: Readonly<Record<string, string>> = {
  "\r": "Enter",
  "\n": "Enter",
  "\t": "Tab",
  "\x1b": "Esc",
  "\x03": "Ctrl+C",
  "\x15": "Ctrl+U",
  "\x7f": "Backspace",
  "\b": "Backspace",
  "\x1b[A": "Up",
  "\x1bOA": "Up",
  "\x1b[B": "Down",
  "\x1bOB": "Down",
  "\x1b[5~": "PageUp",
  "\x1b[6~": "PageDown",
};

export function applyKey(state: State, actions: Actions, key: Key): Request | undefined {
  const typed = decode(key.bytes);
  if (key.kind === "paste") {
    // Outside a field, pasted letters must not run as commands.
    const text = typed.replace(PASTE_START, "").replace(PASTE_END, "").replace(/\r\n?/g, "\n");
    if (state.field && state.field.text.length <= MAX_MESSAGE_BYTES) state.field.text += text;
    return undefined;
  }
  const names = key.kind === "text"
    ? [...typed]
    : Object.hasOwn(NAMES, typed)
    ? [NAMES[typed]]
    : [];
  for (const name of names) {
    state.message = undefined;
    const { field, page } = state;
    if ((field || page) && (name === "Esc" || name === "Ctrl+C")) {
      state.field = state.page = undefined;
    } else if (page && scroll(page, name, field)) continue;
    else if (field) edit(state, field, name);
    else if (page) state.page = name === "q" ? undefined : page;
    else if (name === "q" || name === "Ctrl+C") return "quit";
    else if (name === "Enter") return "attach";
    else if (Object.hasOwn(actions.byKey, name)) actions.run(actions.byKey[name]);
    else select(state, name);
    if (state.errand) return "errand";
  }
}

/** Says whether the key scrolled. Beside a field, letters are for that. */
function scroll(page: Page, name: string, field: Field | undefined): boolean {
  const steps: Record<string, number> = {
    Up: -1,
    Down: 1,
    PageUp: -page.height,
    PageDown: page.height,
  };
  if (!field?.text) steps[" "] = page.height;
  if (!field) Object.assign(steps, { k: -1, j: 1, b: -page.height });
  if (!Object.hasOwn(steps, name)) return false;
  page.top += steps[name];
  return true;
}

function edit(state: State, field: Field, name: string): void {
  const isCharacter = [...name].length === 1;
  if (isCharacter) field.text += name;
  else if (name === "Backspace") field.text = field.text.replace(/.$/su, "");
  else if (name === "Ctrl+U") field.text = "";
  else if (name === "Tab") field.tab?.();
  if (name !== "Enter" && !field.oneKey) return;
  state.field = undefined;
  field.submit(field.text);
}

function select(state: State, name: string): void {
  const step = { Up: -1, k: -1, Down: 1, j: 1, PageUp: -10, PageDown: 10 }[name];
  if (step === undefined) return;
  const rows = rowsOf(state);
  const at = rows.findIndex(({ key }) => key === state.selected);
  state.selected = rows[Math.max(0, Math.min(at + step, rows.length - 1))]?.key;
}
