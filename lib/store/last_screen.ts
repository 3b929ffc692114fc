/** `screen.json`: what a session showed when its host left, so that it can still be read. */
import * as z from "../deps/zod.ts";
import { sessionFile } from "./layout.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

const LastScreen = z.object({
  id: z.string(),
  /** History, then the screen's `rows`, with their colours. */
  lines: z.array(z.string()),
  rows: z.int(),
});
export type LastScreen = z.infer<typeof LastScreen>;

const FORMAT: Format<LastScreen> = { what: "saved screen", version: 1, schema: LastScreen };

export function readLastScreen(dir: string, id: string): LastScreen | undefined {
  const screen = readStored(sessionFile(dir, "screen.json"), FORMAT);
  return screen?.id === id ? screen : undefined;
}

export function writeLastScreen(dir: string, screen: LastScreen): void {
  writeStored(sessionFile(dir, "screen.json"), FORMAT, screen);
}
