/** The first line of a connection, which chooses its dialect. */
import type { AttachMode } from "./messages.ts";

export const MAX_GREETING_BYTES = 32;

export type Greeting =
  | { readonly dialect: "plain"; readonly mode: AttachMode }
  | { readonly dialect: "framed"; readonly version: number };

export function plainGreeting(mode: AttachMode): string {
  return `HELLO ${mode}\n`;
}

/** Reads a greeting that has lost its line feed. */
export function parseGreeting(line: string): Greeting | undefined {
  const [, mode, version] = /^(?:HELLO (view|drive|passthrough)|RELAYKIT (\d+))$/.exec(line) ?? [];
  if (mode) return { dialect: "plain", mode: mode as AttachMode };
  return version ? { dialect: "framed", version: Number(version) } : undefined;
}
