/** `settings.jsonc`, in the user's configuration directory. */
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { join } from "../path.ts";
import { configDir } from "./layout.ts";

const MAX_BYTES = 64 << 10;
/** Keys that a terminal sends as a control character, less those that are also ^C, Tab, Enter or Esc. */
const CONTROL_KEY = /^\s*(?:ctrl[+-]|c-|\^)([abd-gk-ln-z\\\]^_])\s*$/i;

const SettingsFile = z.strictObject({
  $schema: z.optional(z.string()),
  prefix: z.optional(z.string()),
});

export interface Settings {
  /** The control character that starts a command in `attach`. */
  readonly prefix: number;
}

const DEFAULTS: Settings = { prefix: 0x1d };

export async function readSettings(): Promise<Settings> {
  const dir = configDir();
  const path = dir && join(dir, "settings.jsonc");
  try {
    if (!path) return DEFAULTS;
    if (Deno.statSync(path).size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES >> 10} KiB`);
    const text = new TextDecoder().decode(Deno.readFileSync(path));
    const { parse } = await import("@std/jsonc");
    // The brackets let a file be empty, or all comments.
    return check(parse(`[${text}\n]`) as unknown[]);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return DEFAULTS;
    throw new Failure(`cannot use the settings in ${path}: ${messageOf(error)}`);
  }
}

function check([json = {}, extra]: unknown[]): Settings {
  const settings = extra === undefined ? SettingsFile.safeParse(json).data : undefined;
  if (!settings) throw new Error('they must be one object like { "prefix": "Ctrl+]" }');
  if (settings.prefix === undefined) return DEFAULTS;
  const key = CONTROL_KEY.exec(settings.prefix)?.[1];
  if (key) return { prefix: key.charCodeAt(0) & 0x1f };
  throw new Error(`"prefix" is Ctrl+ and one of \\ ] ^ _ or a letter but C, H, I, J or M`);
}
