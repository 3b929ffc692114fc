/** Blames a file, or the lines that some commits added, to turns. */
import { decode } from "../bytes.ts";
import { entriesOf, isMarker } from "../checkpoints/changes.ts";
import { MAX_FILE_BYTES } from "../checkpoints/left_out.ts";
import { openRepository, type Repository } from "../checkpoints/repository.ts";
import { Failure } from "../failure.ts";
import { statIfThere } from "../files.ts";
import { checkoutOf } from "../git/branch.ts";
import { dirname, resolve } from "../path.ts";
import type {
  BlameCheck,
  BlamedLine,
  BlameNotes,
  BlameOptions,
  BlamePlace,
} from "../protocol/blame.ts";
import { resolveDataDir } from "../store/layout.ts";
import { Attribution } from "./attribution.ts";
import { type Trace, traceLines } from "./git_blame.ts";
import type { Finding } from "./lineage.ts";
import { OPEN_REF, openNoteText } from "./open_notes.ts";
import { type NotedFile, noteTexts, OWN_REF, ownNoteText } from "./own_notes.ts";

/** Each commit takes a few runs of `git` for each of its files. */
const MAX_COMMITS = 5000;

const NOBODY = {
  session: null,
  sessionId: null,
  turn: null,
  agent: null,
  model: null,
  intervened: null,
} as const;

/** The commits of a notes ref are the tool's, and must not need the user's name to be set. */
const NOTE_TAKER = {
  GIT_AUTHOR_NAME: "relaykit",
  GIT_AUTHOR_EMAIL: "relaykit@localhost",
  GIT_COMMITTER_NAME: "relaykit",
  GIT_COMMITTER_EMAIL: "relaykit@localhost",
};

/**
 * For each line of `file` as it is now, the turn that wrote it, if one is known to have.
 *
 * @example A person's line has no turn, so it gets no note and fails the check.
 * ```ts
 * import { blame, checkBlame, writeBlameNotes } from "@relaykit/relaykit";
 *
 * const script = "git init -q demo; cd demo; echo mine >file; git add file; " +
 *   "git -c user.name=Me -c user.email=me@example.com commit -qm first";
 * await new Deno.Command("sh", { args: ["-c", script] }).output();
 * const [{ turn }] = await blame("demo/file");
 * const { noted } = await writeBlameNotes("HEAD", { cwd: "demo" });
 * const { lines } = await checkBlame("HEAD", { cwd: "demo" });
 * console.log(turn, noted, lines[0].text); // null 0 mine
 * ```
 */
export async function blame(file: string, options: BlameOptions = {}): Promise<BlamedLine[]> {
  const { dataDir, cwd = ".", from = 1, to = Infinity } = options;
  const info = statIfThere(resolve(cwd, file));
  if (!info?.isFile) throw new Failure(whyNoFile(file, resolve(cwd, file)));
  if (info.size > MAX_FILE_BYTES) {
    throw new Failure(`${file} has over ${MAX_FILE_BYTES >> 20} MiB, so no checkpoint holds it`);
  }
  const real = Deno.realPathSync(resolve(cwd, file));
  const texts = linesOf(await Deno.readFile(real));
  if (texts.some((text) => text.includes("\0"))) throw new Failure(`${file} is a binary file`);
  if (!(from >= 1 && from <= to && from <= Math.max(texts.length, 1))) {
    throw new Failure(`${file} has lines 1 to ${texts.length}; name some of those`, "usage");
  }
  if (texts.length === 0) return [];
  const repository = await repositoryAt(dirname(real));
  const path = real.slice(repository.top.length + 1);
  // Git's own blame runs while the logs are read.
  const tracing = traceCheckout(repository, path, from, Math.min(to, texts.length));
  tracing.catch(() => {});
  using attribution = await Attribution.open(resolveDataDir(dataDir), repository);
  await attribution.lineagesOf(path);
  return await blamed(attribution, await tracing, texts);
}

/** The lines that the commits of `range` added and that no unsteered turn is known to have written. */
export async function checkBlame(
  range: string,
  { dataDir, cwd = "." }: BlamePlace = {},
): Promise<BlameCheck> {
  const repository = await repositoryAt(cwd);
  const revisions = await revisionsOf(repository, range);
  const [tip, ...more] = revisions.filter((revision) => !revision.startsWith("^"));
  if (!tip || more.length > 0) {
    throw new Failure(`"${range}" must end at one commit, as main..HEAD does`, "usage");
  }
  using attribution = await Attribution.open(resolveDataDir(dataDir), repository);
  const lines = [];
  let added = 0;
  for (const { path, blob } of await filesOf(repository, revisions, tip)) {
    const all = await addedLines(repository, attribution, revisions, { path, blob });
    added += all.length;
    for (const line of all) {
      if (isUnchecked(line)) lines.push({ path: path.toWellFormed(), ...line });
    }
  }
  return { added, lines };
}

/** Writes what is known of the commits of `range` as notes. */
export async function writeBlameNotes(
  range: string,
  { dataDir, cwd = "." }: BlamePlace = {},
): Promise<BlameNotes> {
  const repository = await repositoryAt(cwd);
  const git = repository.git.with(NOTE_TAKER);
  const commits = await git.lines(["rev-list", ...await revisionsOf(repository, range)]);
  using attribution = await Attribution.open(resolveDataDir(dataDir), repository);
  const [own, open] = await Promise.all(
    [OWN_REF, OPEN_REF].map((ref) => noteTexts(git, ref, commits)),
  );
  const write = async (ref: string, commit: string, text: string): Promise<void> => {
    const blob = await git.text(["hash-object", "-w", "--stdin"], { input: text });
    await git.bytes(["notes", "--ref", ref, "add", "--force", "-C", blob, commit]);
  };
  const foreign = [];
  let noted = 0;
  for (const commit of commits) {
    const files = await findingsOf(repository, attribution, commit);
    if (files.length === 0) continue;
    noted++;
    const ownText = ownNoteText(files);
    if (ownText !== own.get(commit)) await write(OWN_REF, commit, ownText);
    const openText = await openNoteText(commit, files, open.get(commit));
    if (openText === undefined) foreign.push(commit);
    else if (openText !== open.get(commit)) await write(OPEN_REF, commit, openText);
  }
  return { commits: commits.length, noted, foreign };
}

/** A binary file counts as one line, and so does one that Git cannot be asked about. */
async function addedLines(
  { git }: Repository,
  attribution: Attribution,
  revisions: readonly string[],
  { path, blob }: { path: string; blob: string },
): Promise<BlamedLine[]> {
  if (!path.isWellFormed()) {
    return [{ line: 1, text: "(its name is not UTF-8)", commit: null, ...NOBODY }];
  }
  const contents = await attribution.objects.read(blob);
  const lines = await blamed(
    attribution,
    await traceLines(git, path, revisions),
    linesOf(contents),
  );
  if (!contents.includes(0) || lines.length === 0) return lines;
  return [{ ...lines.find(isUnchecked) ?? lines[0], text: "(a binary file)" }];
}

function isUnchecked({ intervened, doubt }: BlamedLine): boolean {
  return intervened !== false || doubt !== undefined;
}

function whyNoFile(file: string, path: string): string {
  const info = statIfThere(path);
  if (info) {
    return `${file} is ${info.isDirectory ? "a directory" : "no ordinary file"}; name a file`;
  }
  try {
    return `${file} is a link to ${Deno.readLinkSync(path)}, which does not exist; name a file`;
  } catch {
    return `there is no file ${file}`;
  }
}

async function findingsOf(
  repository: Repository,
  attribution: Attribution,
  commit: string,
): Promise<NotedFile[]> {
  const files = [];
  const only = [`${commit}^!`];
  for (const { path, blob } of await filesOf(repository, only, commit)) {
    if (!path.isWellFormed()) continue;
    const traces = await traceLines(repository.git, path, only);
    const findings = await findingsFor(attribution, traces);
    const lines = new Map(
      traces.flatMap(({ line }, at) => findings[at] ? [[line, findings[at]]] : []),
    );
    if (lines.size > 0) files.push({ path, blob, lines });
  }
  return files;
}

async function findingsFor(
  attribution: Attribution,
  traces: readonly Trace[],
): Promise<(Finding | undefined)[]> {
  const found = await attribution.find([...new Set(traces.map(({ source }) => source))]);
  return traces.map(({ source, original }) => found.get(source)!(original));
}

async function blamed(
  attribution: Attribution,
  traces: readonly Trace[],
  texts: readonly string[],
): Promise<BlamedLine[]> {
  const findings = await findingsFor(attribution, traces);
  return traces.map(({ line, source }, at) => {
    const finding = findings[at];
    const who = finding?.author ?? { ...NOBODY, ...finding };
    return { line, text: texts[line - 1], commit: source.commit ?? null, ...who };
  });
}

/** Git blames no file that is neither committed nor staged. All of such a one is uncommitted. */
async function traceCheckout(
  { git }: Repository,
  path: string,
  from: number,
  to: number,
): Promise<Trace[]> {
  try {
    return await traceLines(git, path, ["-L", `${from},${to}`]);
  } catch (error) {
    const verify = ["rev-parse", "--quiet", "--verify", `HEAD:${path}`];
    if (await git.text(verify, { alsoFine: 1 })) throw error;
    const source = { path, at: Date.now() };
    return Array.from(
      { length: to - from + 1 },
      (_, n) => ({ line: from + n, source, original: from + n }),
    );
  }
}

/** The files that the commits among `revisions` changed, and that `tip` has. */
async function filesOf(
  { git }: Repository,
  revisions: readonly string[],
  tip: string,
): Promise<{ path: string; blob: string }[]> {
  const commits = await git.bytes(["rev-list", ...revisions]);
  const list = [
    "diff-tree",
    "--stdin",
    "-r",
    "-z",
    "-c",
    "--root",
    "--name-only",
    "--no-commit-id",
  ];
  const paths = [...new Set(await git.records(list, { input: commits }))].sort();
  const entries = await entriesOf(git, tip);
  return paths.flatMap((path) => {
    const entry = entries.get(path);
    return entry && !isMarker(entry) ? [{ path, blob: entry.id }] : [];
  });
}

/** `range` as ids of commits. Those whose history it leaves out start with `^`. */
async function revisionsOf({ git }: Repository, range: string): Promise<string[]> {
  const revisions = range.startsWith("-")
    ? []
    : await git.lines(["rev-parse", "--revs-only", range, "--"]).catch(() => []);
  if (revisions.length === 0) {
    throw new Failure(`"${range}" names no commits here; give a range such as main..HEAD`, "usage");
  }
  const count = await git.text([
    "rev-list",
    "--count",
    `--max-count=${MAX_COMMITS + 1}`,
    ...revisions,
  ]);
  if (Number(count) <= MAX_COMMITS) return revisions;
  throw new Failure(`"${range}" has over ${MAX_COMMITS} commits; give a shorter range`, "usage");
}

function repositoryAt(dir: string): Promise<Repository> {
  const top = checkoutOf(Deno.realPathSync(dir));
  if (!top) throw new Failure(`${dir} is in no Git repository`);
  return openRepository(top);
}

function linesOf(bytes: Uint8Array): string[] {
  const text = decode(bytes);
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}
