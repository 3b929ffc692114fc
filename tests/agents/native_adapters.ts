/** The CLIs' own ACP adapters, by which relaykit is judged. They run in a CLI's rig. */
import { installed } from "./install.ts";

export const NATIVE_NAMES = ["claude", "opencode"] as const;
export type NativeName = typeof NATIVE_NAMES[number];

interface Adapter {
  /** Its programs are on the rig's PATH. */
  command: string[];
  /** What it needs beside the rig's environment. */
  env: Record<string, string>;
}

export async function nativeAdapter(name: NativeName): Promise<Adapter> {
  if (name === "opencode") return { command: [await installed(name), "acp"], env: {} };
  return {
    command: ["node", await installed("claude-acp")],
    env: { CLAUDE_CODE_EXECUTABLE: await installed(name) },
  };
}
