/** Reads a session's screen: from its host, or as the last host left it. */
import { Failure } from "../../failure.ts";
import { within } from "../../wait.ts";
import { readFromHost } from "../../wire/client.ts";
import { connectSession } from "./connect.ts";
import { readLastScreen } from "../../store/last_screen.ts";
import { hostHasLeft } from "../../store/lock.ts";
import type { Place } from "./read_info.ts";
import type { ScreenOptions } from "../session.ts";

/** A host that has not sent the next part of its screen in this time is frozen. */
const ANSWER_MS = 10_000;
/** The only sequences in a saved screen: colours, links and the erasing of a row's end. */
// deno-lint-ignore no-control-regex
const STYLES = /\x1b\[[\d;:]*[mK]|\x1b\]8;[^\x1b]*\x1b\\/g;

/** The rows of the screen, without the empty ones at the end. */
export async function readSessionScreen(
  { dir, name, id }: Place,
  view: ScreenOptions,
): Promise<string[]> {
  const lines = await liveLines(dir, view).catch(async (error) => {
    if (!await hostHasLeft(dir)) throw error;
    return savedLines(dir, id, view);
  });
  if (!lines) throw new Failure(`the host of "${name}" was killed, and its screen with it`);
  while (lines.at(-1) === "") lines.pop();
  return lines;
}

async function liveLines(
  dir: string,
  { scrollback = false, ansi = false }: ScreenOptions,
): Promise<string[]> {
  using channel = (await connectSession(dir, { mode: "view" })).channel;
  channel.send({ type: "read", scrollback, ansi });
  let text = "";
  for (let message; (message = await within(ANSWER_MS, readFromHost(channel)));) {
    if (message.type !== "screen") continue;
    text += message.text;
    if (!message.more) return text.split("\n");
  }
  throw new Failure(`the host in ${dir} did not send its screen; try again`);
}

function savedLines(
  dir: string,
  id: string,
  { scrollback, ansi }: ScreenOptions,
): string[] | undefined {
  const screen = readLastScreen(dir, id);
  const lines = screen?.lines.slice(scrollback ? 0 : -screen.rows);
  return ansi ? lines : lines?.map((line) => line.replace(STYLES, "").trimEnd());
}
