/**
 * What a checkpoint cannot hold still has an entry in its tree: a marker. That has a submodule's
 * mode, so it needs no object, and its id gives the reason and a fingerprint. Two checkpoints
 * therefore differ at that path when the thing has changed, and a diff can name it.
 */
import { encode } from "../bytes.ts";
import { join } from "../path.ts";
import { readingGit } from "./repository.ts";

export const MARKER_MODE = "160000";

/** A larger file is a build product or data, and would be copied at every change. */
export const MAX_FILE_BYTES = 10 << 20;

/** Stored ids hold a place in this list, so add only at its end. */
const REASONS = ["repository", "large", "ignored", "unreadable", "full", "lost"] as const;
export type Reason = typeof REASONS[number];

const PREFIX = "0ff0";

/** `fingerprint` is in hexadecimal. */
export function markerId(format: string, reason: Reason, fingerprint = ""): string {
  const length = format === "sha256" ? 64 : 40;
  return `${PREFIX}${REASONS.indexOf(reason)}${fingerprint}`.padEnd(length, "0").slice(0, length);
}

/** An id that is no marker's belongs to a real submodule. */
export function reasonOf(id: string): Reason {
  return id.startsWith(PREFIX) && REASONS[Number(id[PREFIX.length])] || "repository";
}

export function fingerprintOfFile({ size, mtime, ino }: Deno.FileInfo): string {
  return [size, Math.abs(mtime?.getTime() ?? 0), ino ?? 0]
    .map((value) => value.toString(16).padStart(11, "0").slice(-11)).join("");
}

/** Changes with the commit of the repository at `top`, and with each file that differs from it. */
export async function fingerprintOfRepository(top: string): Promise<string> {
  const status = ["status", "--porcelain=v2", "-z", "--branch", "--no-renames", "-uall"];
  const records = await readingGit(top).records(status).catch(() => []);
  const facts = records.filter((record) => !/^# (?!branch\.oid)/.test(record)).map((record) => {
    const path = record.replace(/^(\? |1 (\S+ ){7}|u (\S+ ){9})/, "");
    try {
      return record + fingerprintOfFile(Deno.lstatSync(join(top, path)));
    } catch {
      return record; // It is the commit, or a file that was deleted.
    }
  });
  return await digestOf(facts);
}

/** The marker of a submodule that is at `commit`, and has no file that differs from it. */
export async function markerOfUnchanged(commit: string): Promise<string> {
  const format = commit.length === 64 ? "sha256" : "sha1";
  return markerId(format, "repository", await digestOf([`# branch.oid ${commit}`]));
}

async function digestOf(facts: readonly string[]): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", encode(facts.join("\0")))).toHex();
}
