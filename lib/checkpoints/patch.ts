/** The patch and the list of files for some changes. */
import { concat, decode, encode } from "../bytes.ts";
import type { DiffFile, Patch, PatchForm } from "../protocol/diff.ts";
import { isUtf8 } from "./names.ts";
import { type Git, gitFailure } from "./plumbing.ts";

/** With its base64 beside it, this still fits into one answer over ssh. */
export const MAX_PATCH_BYTES = 32 << 20;

const CHANGES = { A: "added", D: "deleted", R: "renamed" } as const;
const NEXT_FILE = encode("\ndiff --git ");

/** Runs `compare`, which is a Git command such as `diff-tree`, with its operands and pathspecs. */
export async function readPatch(
  git: Git,
  [command, ...operands]: readonly string[],
  form: PatchForm,
): Promise<Patch> {
  const compare = [command, "-r", "--find-renames", "--no-ext-diff", "--no-textconv"];
  const binary = form === "exact" ? ["--binary"] : [];
  const [records, { bytes, cut }] = await Promise.all([
    git.records([...compare, "--raw", "--numstat", "-z", ...operands]),
    form === "none"
      ? { bytes: new Uint8Array(), cut: false }
      : readWholeFiles(git.spawn([...compare, "--patch", ...binary, ...operands])),
  ]);
  return {
    files: parseFiles(records),
    patch: decode(bytes),
    ...form === "exact" && !isUtf8(bytes) && { patchBase64: bytes.toBase64() },
    ...cut && { cut },
  };
}

/** Reads a patch up to the end of the last file that fits. */
async function readWholeFiles(
  child: Deno.ChildProcess,
): Promise<{ bytes: Uint8Array; cut: boolean }> {
  const complaint = new Response(child.stderr).bytes();
  const chunks = [];
  let length = 0;
  for await (const chunk of child.stdout) {
    chunks.push(chunk);
    if ((length += chunk.length) > MAX_PATCH_BYTES) break;
  }
  const [{ success }, stderr] = await Promise.all([child.status, complaint]);
  const bytes = concat(chunks);
  if (length <= MAX_PATCH_BYTES) {
    if (!success) throw gitFailure("diff", stderr);
    return { bytes, cut: false };
  }
  let end = MAX_PATCH_BYTES;
  while (end >= 0 && !NEXT_FILE.every((byte, at) => bytes[end + at] === byte)) end--;
  return { bytes: bytes.subarray(0, end + 1), cut: true };
}

/** Reads `--raw` and then `--numstat`, in both of which a rename has two paths. */
function parseFiles(records: readonly string[]): DiffFile[] {
  const files: DiffFile[] = [];
  let at = 0;
  while (records[at]?.startsWith(":")) {
    const letter = records[at++].split(" ")[4][0];
    const from = letter === "R" && { from: records[at++].toWellFormed() };
    const change = CHANGES[letter as keyof typeof CHANGES] ?? "modified";
    files.push({ path: records[at++].toWellFormed(), change, ...from });
  }
  return files.map((file) => {
    const [added, removed] = records[at].split("\t");
    at += file.change === "renamed" ? 3 : 1;
    return added === "-" ? file : { ...file, added: Number(added), removed: Number(removed) };
  });
}
