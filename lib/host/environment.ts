/** The environment of a hosted program. */
import { decode, encode } from "../bytes.ts";
import { inheritedEnvironment } from "../environment.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { SESSION_VARIABLE } from "../store/layout.ts";

/** These describe the terminal that the host was started in, which is not the child's. */
const OUTER_TERMINAL = ["TMUX", "TMUX_PANE", "STY", "WINDOW", "TERMCAP", "COLUMNS", "LINES"];

/** A flow step has a terminal, but may have nobody to page through it. */
const NO_PAGERS = Object.fromEntries(
  ["", "GIT_", "GH_", "MAN", "SYSTEMD_", "AWS_", "PSQL_", "BAT_"].map((
    of,
  ) => [`${of}PAGER`, "cat"]),
);

/** How to start a program. */
export interface Launch {
  readonly command: string[];
  readonly env: Record<string, string>;
  /** Where it starts, if not in the session's directory. */
  readonly cwd?: string;
}

export function childEnvironment(
  session: string,
  { env: added, step }: Pick<HostSpec, "env" | "step">,
): Record<string, string> {
  const env = inheritedEnvironment();
  for (const name of OUTER_TERMINAL) delete env[name];
  if (step) Object.assign(env, NO_PAGERS);
  Object.assign(env, { TERM: "xterm-256color", [SESSION_VARIABLE]: session });
  for (const [name, value] of Object.entries(added ?? {})) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
  return env;
}

/**
 * A launch, made to pass on this process's variables that are not UTF-8. Deno cannot see those, and
 * node-pty could not pass them on, so a shell spells them out. It would drop those of `env` whose
 * names are not its own kind, so they are spelt out too.
 */
export function withRawVariables({ command, env }: Launch): Launch {
  const raw = rawVariables();
  if (raw.length === 0) return { command, env };
  const oddlyNamed = Object.entries(env).filter(([name]) => !/^[a-z_]\w*$/i.test(name))
    .map(([name, value]) => encode(`${name}=${value}`));
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;
  const words = [...raw, ...oddlyNamed].map((bytes) =>
    `"$(printf '${Array.from(bytes, octal).join("")}')"`
  );
  // In a variable, the values stay out of `ps` for all but the moment that `env` takes.
  const RELAYKIT_RAW = `exec /usr/bin/env -u RELAYKIT_RAW -- ${words.join(" ")} "$@"`;
  const shell = ["/bin/sh", "-c", 'eval "$RELAYKIT_RAW"', "sh"];
  return { command: [...shell, ...command], env: { ...env, RELAYKIT_RAW } };
}

function rawVariables(): Uint8Array[] {
  let all: Uint8Array;
  try {
    all = Deno.readFileSync("/proc/self/environ");
  } catch {
    return []; // There is no /proc, as on macOS.
  }
  const raw: Uint8Array[] = [];
  for (let at = 0, end; (end = all.indexOf(0, at)) >= 0; at = end + 1) {
    const entry = all.subarray(at, end);
    if (encode(decode(entry)).length !== entry.length) raw.push(entry);
  }
  return raw;
}

/** Whether `COLORFGBG`, which many terminals set, names a light background. */
export function isLightTheme(env: Readonly<Record<string, string>>): boolean {
  return /;(7|15)$/.test(env.COLORFGBG ?? "");
}
