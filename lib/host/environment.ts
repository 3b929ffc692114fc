/** The environment of a hosted program. */
import { SESSION_VARIABLE } from "../store/layout.ts";

/** These describe the terminal that the host was started in, which is not the child's. */
const OUTER_TERMINAL = ["TMUX", "TMUX_PANE", "STY", "WINDOW", "TERMCAP", "COLUMNS", "LINES"];

export function childEnvironment(
  session: string,
  added: Readonly<Record<string, string>> = {},
): Record<string, string> {
  const env = Deno.env.toObject();
  for (const name of OUTER_TERMINAL) delete env[name];
  return { ...env, TERM: "xterm-256color", [SESSION_VARIABLE]: session, ...added };
}

/** Whether `COLORFGBG`, which many terminals set, names a light background. */
export function isLightTheme(env: Readonly<Record<string, string>>): boolean {
  return /;(7|15)$/.test(env.COLORFGBG ?? "");
}
