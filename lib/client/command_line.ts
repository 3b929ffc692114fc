/** Command lines to tell a person, who may paste them into another terminal. */
import { join } from "../path.ts";
import type { Obstacle } from "../protocol/session_info.ts";
import { shellQuote } from "../terminal/printable.ts";

/** Which sessions a command is for. */
export interface Whereabouts {
  readonly dataDir?: string;
  readonly ssh?: string;
}

/** That terminal has neither the flags nor the variables that this process was given. */
export function commandLine({ dataDir, ssh }: Whereabouts, ...words: string[]): string {
  const usual = join(Deno.env.get("HOME") ?? "", ".local/state/relaykit");
  if (ssh !== undefined) words.push("--ssh", ssh);
  if (dataDir !== undefined && (ssh || dataDir !== usual)) words.push("--data-dir", dataDir);
  return `relaykit ${words.map(shellQuote).join(" ")}`;
}

/** The way past a usage limit, other than to wait. */
export function forkRemedy(where: Whereabouts, name: string): string {
  return `${commandLine(where, "fork", name, "--agent", "OTHER")} goes on with another agent`;
}

/** The commands that get the session `name` past `obstacle`. */
export function remedyFor(where: Whereabouts, name: string, { kind }: Obstacle): string {
  const attach = commandLine(where, "attach", name, "--mode", "drive");
  if (kind === "down") return commandLine(where, "restart", name);
  if (kind === "limit") return forkRemedy(where, name);
  if (kind === "budget") {
    return `${commandLine(where, "answer", name, "--budget", "LIMIT")} raises it`;
  }
  if (kind === "failed") {
    const inbox = (...words: string[]): string => commandLine(where, "inbox", name, ...words);
    return `${inbox("retry")} tries it again, ${inbox("flush")} goes on without it`;
  }
  return kind === "hold" ? `${commandLine(where, "inbox", name, "auto")}, or ${attach}` : attach;
}
