/** `landed.json`, in a session's directory: where its work went when the session was ended for that. */
import * as z from "../../deps/zod.ts";
import { exists } from "../../files.ts";
import { join } from "../../path.ts";
import { Destination } from "../../protocol/task_types.ts";
import { type Format, readStored, writeStored } from "../../store/stored.ts";

const LandedFile = z.object({
  /** The session's. */
  id: z.string(),
  /** The directory from which its task was started, which the task file no longer tells. */
  from: z.optional(z.string()),
  destination: Destination,
});
type LandedFile = z.infer<typeof LandedFile>;

const FORMAT: Format<LandedFile> = { what: "landing record", version: 1, schema: LandedFile };

export function readLanded(dir: string, session: string): LandedFile | undefined {
  const path = join(dir, "landed.json");
  const stored = exists(path) ? readStored(path, FORMAT) : undefined;
  return stored?.id === session ? stored : undefined;
}

export function writeLanded(dir: string, landing: LandedFile): void {
  writeStored(join(dir, "landed.json"), FORMAT, landing);
}
