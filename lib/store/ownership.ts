/** Checks that a data directory is this user's before anything in it is trusted. */
import { Failure } from "../failure.ts";
import { dirname, join, resolve } from "../path.ts";

const WRITABLE_BY_OTHERS = 0o002;
/** As many as the kernel follows. */
const MAX_LINKS = 40;

/** Data directories that exist and have passed, so that a listing checks each only once. */
const trusted = new Set<string>();

/**
 * Throws if another user owns `dataDir`, something in it on the way down `names`, or a link or a
 * directory that they could have planted on the way to it. What does not exist yet is fine.
 */
export function assertOwn(dataDir: string, ...names: string[]): void {
  if (!trusted.has(dataDir)) {
    const real = walkTo(resolve(dataDir));
    if (real === undefined || !ownEntry(real)) return;
    trusted.add(dataDir);
  }
  let [path, info]: [string, Deno.FileInfo | undefined] = [dataDir, undefined];
  for (const name of names) if (!(info = ownEntry(path = join(path, name)))) return;
  // In a session's directory that is open to all, anyone could have left a `lock` or an inbox.
  if (info?.isDirectory && info.mode! & WRITABLE_BY_OTHERS) {
    for (const { name } of Deno.readDirSync(path)) ownEntry(join(path, name));
  }
}

/** Follows `path` as the kernel would, and checks each step. Gives the real path, if it exists. */
function walkTo(path: string): string | undefined {
  let [at, links] = ["/", 0];
  for (const names = path.split("/"); names.length > 0;) {
    const next = join(at, names.shift()!);
    const info = entryAt(next);
    if (!info) return undefined;
    if (isForeign(info)) {
      const anyoneCould = entryAt(dirname(next))!.mode! & WRITABLE_BY_OTHERS;
      if (anyoneCould || info.isSymlink) throw refusal(next, info);
    }
    if (!info.isSymlink) at = next;
    else if (++links > MAX_LINKS) return undefined;
    else {
      const target = Deno.readLinkSync(next);
      if (target.startsWith("/")) at = "/";
      names.unshift(...target.split("/"));
    }
  }
  return at;
}

function ownEntry(path: string): Deno.FileInfo | undefined {
  const info = entryAt(path);
  if (info && isForeign(info)) throw refusal(path, info);
  return info;
}

/** What cannot be looked at cannot be used either, and whoever tries says why. */
function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

function isForeign({ uid }: Deno.FileInfo): boolean {
  // Inside a user namespace, as in a sandbox, root's files show under another number.
  return uid !== Deno.uid() && uid !== 0 && uid !== entryAt("/")?.uid;
}

function refusal(path: string, { uid }: Deno.FileInfo): Failure {
  return new Failure(
    `permission denied: ${path} belongs to another user (${uid}); use a data directory of your own`,
    "denied",
  );
}
