/** Reads a session's screen: from its host, or as the last host left it. */
import { Failure } from "../failure.ts";
import { within } from "../wait.ts";
import { readFromHost } from "../wire/client.ts";
import { connectSession } from "./connect.ts";
import { readLastScreen } from "../store/last_screen.ts";
import { resolveDataDir } from "../store/layout.ts";
import { hostHasLeft } from "../store/lock.ts";
import { findSession } from "../store/record.ts";

/** A host that has not sent the next part of its screen in this time is frozen. */
const ANSWER_MS = 10_000;
/** The only sequences in a saved screen: colours, links and the erasing of a row's end. */
// deno-lint-ignore no-control-regex
const STYLES = /\x1b\[[\d;:]*[mK]|\x1b\]8;[^\x1b]*\x1b\\/g;

/** Where to find a session, and how much of its screen to read. */
export interface ScreenView {
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
  /** Put the history before the screen. */
  readonly scrollback?: boolean;
  /** Keep the colours, as escape sequences. */
  readonly ansi?: boolean;
}

/** The rows of the screen of the session called `name`, without the empty ones at the end. */
export async function readScreen(name: string, view: ScreenView = {}): Promise<string[]> {
  const { dir, record } = findSession(resolveDataDir(view.dataDir), name);
  const lines = await liveLines(dir, view).catch(async (error) => {
    if (!await hostHasLeft(dir)) throw error;
    return savedLines(dir, record.id, view);
  });
  if (!lines) throw new Failure(`the host of "${name}" was killed, and its screen with it`);
  while (lines.at(-1) === "") lines.pop();
  return lines;
}

async function liveLines(
  dir: string,
  { scrollback = false, ansi = false }: ScreenView,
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
  { scrollback, ansi }: ScreenView,
): string[] | undefined {
  const screen = readLastScreen(dir, id);
  const lines = screen?.lines.slice(scrollback ? 0 : -screen.rows);
  return ansi ? lines : lines?.map((line) => line.replace(STYLES, "").trimEnd());
}
