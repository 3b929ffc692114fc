/**
 * What a checkout would bring to a branch: its commits and all that is uncommitted. This is about
 * what Git would commit, so here the repository's conversions apply.
 */
import { Failure } from "../failure.ts";
import { join } from "../path.ts";
import type { LeftOut } from "./changes.ts";
import type { CompareOptions, Comparison } from "./compare.ts";
import { MAX_FILE_BYTES } from "./left_out.ts";
import { joinRecords } from "./names.ts";
import { Scratch } from "./objects.ts";
import { readPatch } from "./patch.ts";
import { copyIndex, openRepository } from "./repository.ts";
import { looker } from "./scanner.ts";
import { describeLeftOut } from "./wording.ts";

/** Compares the files at `top` with the last commit that its history shares with `base`. */
export async function compareWithBase(
  top: string,
  base: string,
  { paths = [], form = "readable" }: CompareOptions = {},
): Promise<Comparison> {
  const repository = await openRepository(top);
  const fork = await repository.git.text(["merge-base", base, "HEAD"], { alsoFine: 1 });
  if (!fork) throw new Failure(`${top} shares no commit with ${base}`);
  using scratch = new Scratch(repository.format, [repository.commonDir]);
  const index = scratch.path("index");
  await copyIndex(join(repository.gitDir, "index"), index);
  const git = repository.git.with({
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: join(scratch.dir, "objects"),
  });
  const [changed, untracked] = await Promise.all([
    git.records(["diff-files", "-z", "--name-only", "--", ...paths]),
    git.records(["ls-files", "-z", "--others", "--exclude-standard", "--", ...paths]),
  ]);
  const look = looker(top);
  const leftOut: LeftOut[] = [];
  const [gone, present]: string[][] = [[], []];
  for (const path of new Set([...changed, ...untracked].map((each) => each.replace(/\/$/, "")))) {
    const info = look(path);
    if (info === "unnameable") present.push(path);
    else if (info === "unreadable") leftOut.push({ path, reason: info });
    else if (look(`${path}/.git`)) leftOut.push({ path, reason: "repository" });
    else if (!info?.isFile && !info?.isSymlink) gone.push(path);
    else if (info.size > MAX_FILE_BYTES) leftOut.push({ path, reason: "large" });
    else present.push(path);
  }
  const update = (how: string[], some: string[]): Promise<unknown> =>
    git.bytes(["update-index", ...how, "-z", "--stdin"], { input: joinRecords(some) });
  await update(["--force-remove"], gone);
  await update(["--add", "--remove", "--replace"], present);
  return {
    ...await readPatch(git, ["diff-index", "--cached", fork, "--", ...paths], form),
    leftOut: leftOut.map(({ path }) => path.toWellFormed()),
    notes: describeLeftOut(leftOut, "left out"),
  };
}
