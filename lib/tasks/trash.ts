/** Where the files of a removed worktree wait, if no commit has them: `trash/TIME-NAME`. */
import { createHash } from "node:crypto";
import { createReadStream, lstatSync } from "node:fs";
import { decode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { exists, statIfThere } from "../files.ts";
import { askGit, fieldsOf } from "../git/git.ts";
import { basename, join } from "../path.ts";
import { makePrivateDir, subdirectories } from "../store/layout.ts";

export const TRASH_DAYS = 14;

/** The Git hashes of files that exist elsewhere, by their paths in a worktree. */
export type SafeFiles = Map<string, string>;

function trashRoot(dataDir: string): string {
  return join(dataDir, "trash");
}

/** Moves the directory `path` to the trash in one step, and says where it is now. */
export async function moveToTrash(dataDir: string, path: string): Promise<string> {
  makePrivateDir(trashRoot(dataDir));
  const time = new Date().toISOString().replace(/\..*/, "").replaceAll(":", "");
  const unique = crypto.randomUUID().slice(0, 4);
  const entry = join(trashRoot(dataDir), `${time}-${basename(path)}-${unique}`);
  // Its days are counted from this date.
  Deno.utimeSync(path, new Date(), new Date());
  await move(path, entry);
  return entry;
}

/** Unlike a rename, this also works from one disk to another. */
async function move(from: string, to: string): Promise<void> {
  const { success, stderr } = await new Deno.Command("mv", { args: ["--", from, to] }).output();
  if (!success) throw new Failure(`cannot move ${from} to the trash: ${decode(stderr).trim()}`);
}

/** The files of the commits of `checkouts`, the first of which holds the others. */
export async function committedFiles(checkouts: readonly string[]): Promise<SafeFiles> {
  const files: SafeFiles = new Map();
  for (const checkout of checkouts) {
    const prefix = `${checkout}/`.slice(checkouts[0].length + 1);
    const listing = await askGit(checkout, ["ls-tree", "-r", "-z", "HEAD"]) ?? "";
    for (const entry of fieldsOf(listing, "\0")) {
      const [, hash, path] = /^\d+ \w+ (\w+)\t(.*)$/s.exec(entry)!;
      files.set(prefix + path, hash);
    }
    // This only points to a Git directory that is about to go.
    files.set(`${prefix}.git`, await hashOf(join(checkout, ".git")));
  }
  return files;
}

/** The hash that Git would give the very bytes of a file or a link, with no filter applied. */
export async function hashOf(path: string, algorithm = "sha1"): Promise<string> {
  const info = lstatSync(path);
  const hash = createHash(algorithm).update(`blob ${info.size}\0`);
  if (info.isSymbolicLink()) hash.update(Deno.readLinkSync(path));
  else if (info.isFile()) { for await (const part of createReadStream(path)) hash.update(part); }
  return hash.digest("hex");
}

/** Deletes from `dir` each file that has the bytes of a safe one, and `dir` itself if that empties it. */
export async function dropSafeFiles(dir: string, safe: SafeFiles, prefix = ""): Promise<void> {
  // What cannot be read or removed simply stays in the trash.
  const leave = (): void => {};
  for (const { name, isDirectory } of [...Deno.readDirSync(dir)]) {
    const [path, expected] = [join(dir, name), safe.get(prefix + name)];
    if (isDirectory) await dropSafeFiles(path, safe, `${prefix}${name}/`).catch(leave);
    else if (expected) {
      const hash = await hashOf(path, expected.length === 40 ? "sha1" : "sha256").catch(leave);
      if (hash === expected) await Deno.remove(path).catch(leave);
    }
  }
  await Deno.remove(dir).catch(leave);
}

/** The entries that have had their days. */
export function expiredTrash(dataDir: string): string[] {
  const limit = Date.now() - TRASH_DAYS * 24 * 3600 * 1000;
  return subdirectories(trashRoot(dataDir)).map((name) => join(trashRoot(dataDir), name))
    .filter((entry) => Number(statIfThere(entry)?.mtime) < limit);
}

export async function deleteFromTrash(entry: string): Promise<void> {
  // Some tools, such as Go, make their directories read-only.
  await new Deno.Command("chmod", { args: ["-R", "u+rwX", entry] }).output();
  if (exists(entry)) await Deno.remove(entry, { recursive: true });
}
