/** Tells whether a checkout's files are the same as at another time, or as another checkout's. */
import { checkoutOf } from "../git/branch.ts";
import { Scratch } from "./objects.ts";
import { openRepository } from "./repository.ts";
import { Scanner } from "./scanner.ts";
import { seedIndex } from "./seed.ts";

/**
 * An id for the files of the checkout that holds `cwd`, or `undefined` if none does. It follows
 * their names, bytes and modes, and not what is committed or staged. Ignored files do not count.
 * Nothing is kept.
 */
export async function filesId(cwd: string): Promise<string | undefined> {
  const top = checkoutOf(cwd);
  if (!top) return undefined;
  const repository = await openRepository(top);
  using scratch = new Scratch(repository.format);
  const index = scratch.path("index");
  await seedIndex(repository, scratch, index, Infinity);
  return await new Scanner(repository, scratch, index).scan({ idsOnly: true });
}
