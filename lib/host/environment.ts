/** The environment of a hosted program. */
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

export function childEnvironment(
  session: string,
  { env: added, step }: Pick<HostSpec, "env" | "step">,
): Record<string, string> {
  const env = Deno.env.toObject();
  for (const name of OUTER_TERMINAL) delete env[name];
  if (step) Object.assign(env, NO_PAGERS);
  return { ...env, TERM: "xterm-256color", [SESSION_VARIABLE]: session, ...added };
}

/** Whether `COLORFGBG`, which many terminals set, names a light background. */
export function isLightTheme(env: Readonly<Record<string, string>>): boolean {
  return /;(7|15)$/.test(env.COLORFGBG ?? "");
}
