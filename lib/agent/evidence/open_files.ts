/** Which files a child has open: the one sure way to tell its transcript from a neighbour's. */
import { decode } from "../../bytes.ts";

/** Deep enough for a script that calls `npx`, whose shell starts an npm launcher, which starts the CLI. */
const MAX_DEPTH = 8;

/** Processes and descriptors vanish while they are read. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function linuxFiles(pid: string, depth: number): string[] {
  const own = unlessGone(() => [...Deno.readDirSync(`/proc/${pid}/fd`)])
    .flatMap(({ name }) => unlessGone(() => [Deno.readLinkSync(`/proc/${pid}/fd/${name}`)]));
  const children = depth === 0
    ? []
    : unlessGone(() => Deno.readTextFileSync(`/proc/${pid}/task/${pid}/children`).split(" "));
  return [...own, ...children.filter(Boolean).flatMap((child) => linuxFiles(child, depth - 1))];
}

/** The paths that process `pid`, which leads its group, and its near descendants have open. */
export function openFiles(pid: number): string[] {
  if (Deno.build.os === "linux") return linuxFiles(String(pid), MAX_DEPTH);
  const lsof = new Deno.Command("/usr/sbin/lsof", { args: ["-nP", "-Fn", "-g", String(pid)] });
  return decode(lsof.outputSync().stdout).match(/(?<=^n)\/.*/gm) ?? [];
}
