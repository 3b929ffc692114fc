/** Shows long output in the pager that the user has chosen for Git. */
import { encode } from "../lib/bytes.ts";
import { write } from "./print.ts";

/** What Git gives `less`: leave if it all fits, keep the colours, and do not clear the screen. */
const PAGER_DEFAULTS = { LESS: "FRX", LV: "-c" };
/** The shell's status for a command that it cannot find. */
const NOT_FOUND = 127;

/** Resolves when the reader has left the pager. Stdout must be a terminal. */
export async function page(text: string): Promise<void> {
  const pager = await chosenPager();
  if (!pager || pager === "cat") return write(text);
  const child = new Deno.Command("sh", {
    args: ["-c", pager],
    env: { ...PAGER_DEFAULTS, ...Deno.env.toObject() },
    stdin: "piped",
  }).spawn();
  // Ctrl+C is the pager's. Were it to end this process, the shell would read the same keys as it.
  const ignore = (): void => {};
  Deno.addSignalListener("SIGINT", ignore);
  // The reader may leave before the end.
  await ReadableStream.from([encode(text)]).pipeTo(child.stdin).catch(() => {});
  const { code } = await child.status;
  Deno.removeSignalListener("SIGINT", ignore);
  if (code === NOT_FOUND) write(text);
}

/** Git looks at `GIT_PAGER`, `core.pager` and `PAGER`. With `--ssh`, this machine may have no Git. */
async function chosenPager(): Promise<string | undefined> {
  try {
    const { stdout } = await new Deno.Command("git", { args: ["var", "GIT_PAGER"] }).output();
    return new TextDecoder().decode(stdout).trim();
  } catch {
    return Deno.env.get("PAGER");
  }
}
