/** `drive-mark.json`: a person could type into this flow step. It is never removed. */
import * as z from "../deps/zod.ts";
import { sessionFile } from "./layout.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

const DriveMark = z.object({ at: z.number() });

const FORMAT: Format<z.infer<typeof DriveMark>> = {
  what: "drive mark",
  version: 1,
  schema: DriveMark,
};

/** Whether a person could have influenced a step. `unreadable` must be treated as `marked`. */
export type MarkState = "absent" | "marked" | "unreadable";

export function readDriveMark(dir: string): MarkState {
  try {
    return readStored(sessionFile(dir, "drive-mark.json"), FORMAT) ? "marked" : "absent";
  } catch {
    return "unreadable";
  }
}

/** Syncs the mark to disk, or throws. No way to write may be granted before it returns. */
export function writeDriveMark(dir: string): void {
  writeStored(sessionFile(dir, "drive-mark.json"), FORMAT, { at: Date.now() });
}
