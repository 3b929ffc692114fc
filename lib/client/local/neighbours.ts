/** Which session an attach goes to next. */
import type { Listed } from "../../protocol/session_info.ts";
import { needsPerson } from "../../turns/needs.ts";
import type { Sessions } from "../session.ts";

/** The running session after `name` in the order of names, or before it, or the next that needs a person. */
export async function neighbourOf(
  sessions: Sessions,
  name: string,
  way: "next" | "previous" | "attention",
): Promise<string | undefined> {
  const fits = (row: Listed): boolean =>
    way === "attention" ? needsPerson(row) : row.state === "running";
  // Attaching to the session that this process runs in would show it inside itself.
  const own = Deno.env.get("RELAYKIT_SESSION_ID");
  const names = (await sessions.list())
    .filter((row) => row.name !== name && fits(row) && "id" in row && row.id !== own)
    .map((row) => row.name).sort();
  return way === "previous"
    ? names.findLast((each) => each < name) ?? names.at(-1)
    : names.find((each) => each > name) ?? names[0];
}
