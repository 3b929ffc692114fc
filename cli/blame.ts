import { blame, checkBlame, writeBlameNotes } from "../lib/blame/blame.ts";
import { Failure } from "../lib/failure.ts";
import type { BlamedLine, BlameOptions } from "../lib/protocol/blame.ts";
import { printable, printableLines } from "../lib/terminal/printable.ts";
import type { TurnRecord } from "../lib/turns/record.ts";
import { summaryLines } from "../lib/turns/turn_text.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { page } from "./pager.ts";
import { print, printJson, table, warn, write } from "./print.ts";

const NO_PROOF = "This is a record of what relaykit saw, and no proof.";

export default defineCommand({
  operands: ["[FILE]"],
  details:
    "Gives each line's session, turn, agent and model. A turn is 'steered' if someone typed during\n" +
    "it or answered a request. For a single line it also shows the prompt and the approvals.\n" +
    "--check exits 1 if it lists any line. It goes by a record, which is no proof.",
  flags: {
    lines: { value: "A,B", short: "L", help: "Only lines A to B, or line A" },
    notes: { value: "RANGE", help: "Write the attribution of these commits as Git notes" },
    check: { value: "RANGE", help: "List the lines they added that are not an unsteered turn's" },
    ...JSON_FLAG,
  },
  examples: [
    "relaykit blame src/login.ts -L 40,60",
    "relaykit blame --notes origin/main..main",
    "relaykit blame --check origin/main..HEAD",
  ],
  async run({ operands: [file], flags, dataDir }): Promise<number> {
    if ([file, flags.notes, flags.check].filter(Boolean).length !== 1 || (flags.lines && !file)) {
      throw new Failure("give one of FILE [-L A,B], --notes RANGE and --check RANGE", "usage");
    }
    if (flags.notes) return await writeNotes(dataDir, flags.notes, flags.json);
    if (flags.check) return await check(dataDir, flags.check, flags.json);
    const lines = await blame(file, { dataDir, ...linesFlag(flags.lines) });
    const turn = lines.length === 1 ? await recordOf(dataDir, lines[0]) : undefined;
    if (flags.json) printJson(turn ? [{ ...lines[0], record: turn }] : lines);
    else if (lines.length > 0) {
      const record = turn ? ["", ...summaryLines(turn)] : [];
      const text = `${[...rowsOf(lines), ...doubtsOf(lines), ...record].join("\n")}\n`;
      await (Deno.stdout.isTerminal() ? page : write)(text);
    }
    return 0;
  },
});

function linesFlag(text: string | undefined): BlameOptions {
  if (text === undefined) return {};
  const [, from, plus, to = from] = /^(\d+)(?:,(\+)?(\d+))?$/.exec(text) ?? [];
  if (!from) throw new Failure(`-L takes lines such as 40,60 or 40,+5, not "${text}"`, "usage");
  return { from: +from, to: plus ? +from + +to - 1 : +to };
}

/** A line that is known only from a note has no record here. */
async function recordOf(
  dataDir: string,
  { session: name, sessionId, turn }: BlamedLine,
): Promise<TurnRecord | undefined> {
  if (!name || !turn) return undefined;
  const { openSessions } = await import("../lib/client/open.ts");
  await using sessions = await openSessions({ dataDir });
  const session = await sessions.find(name).catch(() => undefined);
  if (session?.id !== sessionId) return undefined;
  return (await session.turns({ after: turn - 1, first: 1 }))[0];
}

function rowsOf(lines: readonly (BlamedLine & { path?: string })[]): string[] {
  const width = `${lines.reduce((most, { line }) => Math.max(most, line), 0)}`.length;
  const cells = lines.map(({ path, line, session, turn, agent, model, intervened, doubt }) => [
    session ?? "-",
    `${turn ? `turn ${turn}` : ""}${doubt ? "?" : ""}`,
    [agent, model].filter(Boolean).join(" "),
    intervened ? "steered" : "",
    path ? `${path}:${line}:` : `${`${line}`.padStart(width)}:`,
  ]);
  const used = [0, 1, 2, 3, 4].filter((column) => cells.some((row) => row[column]));
  return table(cells.map((row) => used.map((column) => row[column]))).split("\n")
    .map((row, at) =>
      `${row} ${printableLines(lines[at].text.replaceAll("\r", "\u240d"))}`.trimEnd()
    );
}

function doubtsOf(lines: readonly BlamedLine[]): string[] {
  const doubts = lines.flatMap(({ session, turn, doubt }) =>
    doubt ? [printable(session ? `? ${session}, turn ${turn}: ${doubt}` : `? ${doubt}`)] : []
  );
  return doubts.length > 0 ? ["", ...new Set(doubts)] : [];
}

async function writeNotes(dataDir: string, range: string, json: boolean): Promise<number> {
  const result = await writeBlameNotes(range, { dataDir });
  const { commits, noted, foreign } = result;
  if (json) printJson(result);
  else {
    print(`${noted} of ${commits} commits have lines that a turn wrote.`);
    if (noted > 0) print("To share the notes: git push origin refs/notes/ai refs/notes/relaykit");
  }
  for (const commit of foreign) {
    warn(`${commit} has another kind of note in refs/notes/ai, which is kept`);
  }
  return 0;
}

async function check(dataDir: string, range: string, json: boolean): Promise<number> {
  const result = await checkBlame(range, { dataDir });
  const { added, lines } = result;
  if (json) printJson(result);
  else if (lines.length === 0) {
    print(`All ${added} added lines came from unsteered turns. ${NO_PROOF}`);
  } else {
    print([...rowsOf(lines), ...doubtsOf(lines), ""].join("\n"));
    print(
      `${lines.length} of ${added} added lines did not come from an unsteered turn. ${NO_PROOF}`,
    );
  }
  return lines.length === 0 ? 0 : 1;
}
