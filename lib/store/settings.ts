/** `settings.jsonc`, in the user's configuration directory. */
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { join } from "../path.ts";
import { Rules } from "../protocol/allowance.ts";
import { configDir } from "./layout.ts";

const MAX_BYTES = 64 << 10;
/** Keys that a terminal sends as a control character, less those that are also ^C, Tab, Enter or Esc. */
const CONTROL_KEY = /^\s*(?:ctrl[+-]|c-|\^)([abd-gk-ln-z\\\]^_])\s*$/i;

const SettingsFile = z.strictObject({
  $schema: z.optional(z.string()),
  prefix: z.optional(z.string()),
  agent: z.optional(z.string()),
  notify: z.optional(z.unknown()),
  allowRun: z.optional(z.unknown()),
  allowEdit: z.optional(z.unknown()),
  projects: z.optional(z.unknown()),
});

const SettingsRules = z.extend(Rules, {
  /** More rules, for the agents in each of these directories. */
  projects: z.optional(
    z.record(z.string().check(z.regex(/^(\/|~\/)/)), z.strictObject(Rules.shape)),
  ),
});

export interface Settings extends z.infer<typeof SettingsRules> {
  /** The control character that starts a command in `attach`. */
  readonly prefix: number;
  /** The profile that `new` starts, unless it is told another. */
  readonly agent?: string;
  /** The command that is told when a session needs a person, finishes unwatched or dies. */
  readonly notify?: readonly string[];
}

const DEFAULTS: Settings = { prefix: 0x1d };

export async function readSettings(): Promise<Settings> {
  const dir = configDir();
  const path = dir && join(dir, "settings.jsonc");
  try {
    if (!path) return DEFAULTS;
    if (Deno.statSync(path).size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES >> 10} KiB`);
    const text = new TextDecoder().decode(Deno.readFileSync(path));
    const { isBlankJsonc, parseJsonc } = await import("../jsonc.ts");
    return check(isBlankJsonc(text) ? {} : parseJsonc(text));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return DEFAULTS;
    throw new Failure(`cannot use the settings in ${path}: ${messageOf(error)}`);
  }
}

function check(json: unknown): Settings {
  const settings = SettingsFile.safeParse(json).data;
  if (!settings) {
    throw new Error(
      'they must be one object, with any of "prefix", "agent", "notify", "allowRun", "allowEdit" and "projects"',
    );
  }
  const { prefix, agent, notify } = settings;
  const command = z.optional(z.array(z.string())).safeParse(notify);
  if (!command.success) {
    throw new Error('"notify" is a command as an array, like ["sh", "-c", "..."]');
  }
  const rules = SettingsRules.safeParse(settings).data;
  if (!rules) {
    throw new Error(
      '"allowRun" and "allowEdit" are arrays of patterns, and "projects" has the same for each ' +
        'directory, like { "~/shop": { "allowRun": ["npm test"] } }',
    );
  }
  const key = prefix === undefined ? "]" : CONTROL_KEY.exec(prefix)?.[1];
  if (key) return { prefix: key.charCodeAt(0) & 0x1f, agent, notify: command.data, ...rules };
  throw new Error(`"prefix" is Ctrl+ and one of \\ ] ^ _ or a letter but C, H, I, J or M`);
}
