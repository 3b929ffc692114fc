/** What a session, or one of its turns, changed in its checkout, and who had a hand in that. */
import { Failure } from "../failure.ts";
import { checkoutOf } from "../git/branch.ts";
import { MAX_FILE_BYTES, Snapshotter } from "../git/snapshot.ts";
import type { EventOf } from "../protocol/events.ts";
import type { SessionInfo } from "../protocol/session_info.ts";
import { dataDirOf } from "../store/layout.ts";
import { type Mark, readMarks, snapshotStore } from "../store/snapshot_marks.ts";
import { eventsAfter, readLogSpan } from "../store/turn_log.ts";
import { pollUntil } from "../wait.ts";
import { shellCommandOf } from "../turns/request_text.ts";
import { listSessions } from "./listing.ts";
import type { Diff, TurnAnswer, TurnSummary } from "./session.ts";

const MAX_PATCH_LENGTH = 16 << 20;
/** How long a live host gets to finish a snapshot that is due. */
const SNAPSHOT_MS = 10_000;

export async function readDiff(info: SessionInfo, number?: number): Promise<Diff> {
  const { name, dir, cwd, profile } = info;
  const top = checkoutOf(cwd);
  if (!top) throw new Failure(`"${name}" works in ${cwd}, which is in no Git repository`);
  if (!profile) throw new Failure(`"${name}" has no agent, so no snapshots; try 'git diff' there`);
  const conversation = readLogSpan(dir).start;
  const all = summariseTurns(dir, conversation);
  const turn = number === undefined ? undefined : all[number - 1];
  if (number !== undefined && !turn) {
    throw new Failure(`"${name}" has had ${all.length} turns, so there is no turn ${number}`);
  }
  const { before, after } = await findMarks(info, conversation, turn);
  const notes = sharedWith(info, top);

  const scratch = Deno.makeTempDirSync({ prefix: "relaykit-diff-" });
  try {
    const checkout = new Snapshotter(top, scratch, snapshotStore(dir));
    const { tree, skipped = [] } = after ?? await checkout.take();
    const compare = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", before.tree!, tree!];
    const files = parseStatus(await checkout.git(...compare, "--name-status", "-z"));
    const patch = await checkout.git(...compare, "--patch");
    if (turn && before.late) {
      notes.push("the snapshot before this turn was slow, so edits made just before it may show");
    }
    if (skipped.length > 0) {
      notes.push(`files over ${MAX_FILE_BYTES >> 20} MiB are left out: ${skipped.join(", ")}`);
    }
    if (patch.length > MAX_PATCH_LENGTH) {
      notes.push(`the patch is cut at ${MAX_PATCH_LENGTH >> 20} MiB`);
    }
    const shown = patch && `${patch.slice(0, MAX_PATCH_LENGTH)}\n`;
    return { turns: turn ? [turn] : all, files, patch: shown, notes };
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}

/** The snapshots to compare. With no `after`, the work goes on, and is compared as it is now. */
async function findMarks(
  { name, dir, state }: SessionInfo,
  conversation: number,
  turn: TurnSummary | undefined,
): Promise<{ before: Mark; after?: Mark }> {
  let before: Mark | undefined, after: Mark | undefined;
  const found = (): boolean => {
    const marks = readMarks(dir, conversation);
    if (!turn) {
      before = marks.find(({ tree }) => tree) ?? marks[0];
      after = state === "ended" && marks.at(-1)?.moment === "end" ? marks.at(-1) : undefined;
      return before !== undefined;
    }
    const at = marks.findLastIndex((mark) => mark.moment === "before" && mark.turn === turn.id);
    before = marks[at];
    // If its host was killed in the turn, the next host's first snapshot has what it left.
    after = marks.slice(at + 1).find((mark) => mark.turn === turn.id || mark.moment === "start");
    return before !== undefined && (after !== undefined || turn.result === undefined);
  };
  await pollUntil(found, state === "running" ? SNAPSHOT_MS : 0);
  const error = before ? before.error ?? after?.error : "its host took none";
  if (error) throw new Failure(`"${name}" has no snapshot of that: ${error}`);
  return { before: before!, after };
}

function summariseTurns(dir: string, conversation: number): TurnSummary[] {
  type Building = { -readonly [Key in keyof TurnSummary]: TurnSummary[Key] };
  const turns: (Building & { commands: string[]; answers: TurnAnswer[] })[] = [];
  let calls = new Set<string>();
  let request: EventOf<"request"> | undefined;
  for (const event of eventsAfter(dir, conversation)) {
    const id = event.type === "resolved" ? request?.turn : "turn" in event && event.turn;
    const turn = id ? turns.findLast((each) => each.id === id) : undefined;
    if (event.type === "prompt") {
      const { turn: id, text: prompt, from, at } = event;
      const number = turns.length + 1;
      turns.push({ number, id, prompt, from, at, typed: false, commands: [], answers: [] });
      calls = new Set();
    } else if (event.type === "tool" && !calls.has(event.id)) {
      const command = shellCommandOf(event);
      if (command === undefined) continue;
      calls.add(event.id);
      turn?.commands.push(command);
    } else if (event.type === "request") request = event;
    else if (event.type === "resolved" && request && event.from.kind !== "self") {
      const chosen = event.option?.split(",");
      const labels = request.options.filter(({ id }) => chosen?.includes(id)).map((o) => o.label);
      const choice = chosen && labels.join(", ");
      turn?.answers.push({ question: request.question, choice, from: event.from });
    } else if (event.type === "end" && turn) {
      turn.result = event.result;
      turn.typed = event.typed === true;
    }
  }
  return turns;
}

/** Says which other sessions have worked in the same checkout since this one began. */
function sharedWith({ dir, name, startedAt, outcome }: SessionInfo, top: string): string[] {
  const others = listSessions(dataDirOf(dir, name)).filter((other) =>
    other.state !== "damaged" && other.name !== name && checkoutOf(other.cwd) === top &&
    (other.outcome?.endedAt ?? Infinity) > startedAt &&
    other.startedAt < (outcome?.endedAt ?? Infinity)
  ).map((other) => `"${other.name}"`);
  if (others.length === 0) return [];
  return [`this checkout is shared with ${others.join(", ")}, whose changes show here too`];
}

/** Reads `--name-status -z`, in which a rename has two paths. */
function parseStatus(listing: string): Diff["files"] {
  const changes = { A: "added", D: "deleted", R: "renamed" } as const;
  const fields = listing.split("\0");
  const files = [];
  for (let at = 0; at + 1 < fields.length; at++) {
    const letter = fields[at][0];
    at += letter === "R" ? 2 : 1;
    const change = changes[letter as keyof typeof changes] ?? "modified";
    files.push({ path: fields[at], change });
  }
  return files;
}
