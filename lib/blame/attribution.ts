/**
 * Gives the lines of a commit, or of the checkout, to turns. Each session's history says who wrote
 * each line of its own versions of a file. The version that the commit was made from is then lined
 * up with the commit's, which a rebase, a squash or a person may have changed since.
 */
import { Scratch } from "../checkpoints/objects.ts";
import type { Repository } from "../checkpoints/repository.ts";
import { Store } from "../checkpoints/store.ts";
import { join } from "../path.ts";
import type { Source } from "./git_blame.ts";
import { type History, readHistories } from "./histories.ts";
import { blobsNamed, carry, hunksOf } from "./hunks.ts";
import {
  type Finding,
  lineageOf,
  type Origins,
  type Version,
  withImportsApart,
  type Writing,
} from "./lineage.ts";
import { readNotes } from "./own_notes.ts";

/** What is known of a line of one source, by its number from 1. */
export type Findings = (line: number) => Finding | undefined;

/** What one history says of the lines of a source. */
interface Claim {
  readonly top: string;
  readonly origins: Origins;
  /** It had this very file, or lies in the checkout whose uncommitted lines these are. */
  readonly isDirect: boolean;
}

export class Attribution implements Disposable {
  readonly #lineages = new Map<string, Promise<Version[][]>>();

  private constructor(
    private readonly repository: Repository,
    readonly objects: Scratch,
    private readonly histories: readonly History[],
  ) {}

  static async open(dataDir: string, repository: Repository): Promise<Attribution> {
    const store = await Store.of(dataDir, repository);
    const histories = readHistories(dataDir, store.id);
    using cleanUp = new DisposableStack();
    const objects = cleanUp.use(new Scratch(store.format, [store.dir, repository.commonDir]));
    for (const [at, { top, states }] of histories.entries()) {
      histories[at] = { top, states: await withImportsApart(objects, states) };
    }
    cleanUp.move();
    return new Attribution(repository, objects, histories);
  }

  /** For each history, the versions of the file at `path`. */
  lineagesOf(path: string): Promise<Version[][]> {
    const read = async (): Promise<Version[][]> => {
      const lineages = [];
      for (const { states } of this.histories) {
        lineages.push(await lineageOf(this.objects, states, path));
      }
      return lineages;
    };
    return this.#lineages.get(path) ?? this.#lineages.set(path, read()).get(path)!;
  }

  /** The records have the first word, and the notes in Git the second. */
  async find(sources: readonly Source[]): Promise<Map<Source, Findings>> {
    const blobs = await this.#blobsOf(sources);
    const [claims, notes] = await Promise.all([
      this.#claimsOn(sources, blobs),
      readNotes(this.repository.git, sources.flatMap(({ commit }) => commit ?? [])),
    ]);
    return new Map(sources.map((source, at) => {
      const noted = notes.get(source.commit ?? "")?.find(({ path, blob }) =>
        path === source.path && blob === blobs[at]
      );
      return [source, (line) => judge(claims[at], line) ?? noted?.lines.get(line)];
    }));
  }

  [Symbol.dispose](): void {
    this.objects[Symbol.dispose]();
  }

  async #blobsOf(sources: readonly Source[]): Promise<(string | undefined)[]> {
    const blobs = await blobsNamed(
      this.objects,
      sources.map(({ commit, path }) => `${commit}:${path}`),
    );
    for (const [at, { commit, path }] of sources.entries()) {
      if (commit) continue;
      blobs[at] = await this.objects.write(await Deno.readFile(join(this.repository.top, path)));
    }
    return blobs;
  }

  async #claimsOn(
    sources: readonly Source[],
    blobs: readonly (string | undefined)[],
  ): Promise<Claim[][]> {
    const claims: Claim[][] = sources.map(() => []);
    const toLineUp = [];
    for (const [at, source] of sources.entries()) {
      for (const [index, versions] of (await this.lineagesOf(source.path)).entries()) {
        // A commit's time is cut to the second, from a clock that lags by a few milliseconds.
        const isEarlier = ({ since }: Version): boolean =>
          !source.commit || since < source.at + 1020;
        const { top } = this.histories[index];
        const version = versions.findLast((each) => each.blob === blobs[at] && isEarlier(each)) ??
          versions.findLast((each) => each.blob && isEarlier(each));
        if (!version || !blobs[at]) continue;
        const isDirect = source.commit ? version.blob === blobs[at] : top === this.repository.top;
        if (version.blob === blobs[at]) {
          claims[at].push({ top, origins: version.origins, isDirect });
        } else if (version.origins.some(Boolean)) toLineUp.push({ at, version, top, isDirect });
      }
    }
    const hunks = await hunksOf(
      this.objects,
      toLineUp.map(({ at, version }) => ({ blobs: [version.blob, blobs[at]] })),
    );
    for (const [index, { at, version, top, isDirect }] of toLineUp.entries()) {
      const origins = carry(version.origins, hunks[index], () => undefined);
      const isHere = top === this.repository.top;
      claims[at].push({
        top,
        origins: isHere ? origins : withoutChance(origins, version.origins),
        isDirect,
      });
    }
    return claims;
  }
}

/**
 * Work in another checkout may have been abandoned, and a few of its lines written again by someone
 * else. So a turn counts only if most of what it left in the file has come along.
 */
function withoutChance(found: Origins, left: Origins): Origins {
  const balance = new Map<Writing | undefined, number>();
  for (const writing of found) balance.set(writing, (balance.get(writing) ?? 0) + 2);
  for (const writing of left) balance.set(writing, (balance.get(writing) ?? 0) - 1);
  return found.map((writing) => balance.get(writing)! > 0 ? writing : undefined);
}

function judge(claims: readonly Claim[], line: number): Finding | undefined {
  const all = claims.filter(({ origins }) => origins[line - 1]);
  if (all.length === 0) return undefined;
  // Two sessions in one checkout both see a change, however closely either fits the commit.
  const tops = new Set(all.map(({ top }) => top));
  const direct = new Set(all.filter(({ isDirect }) => isDirect).map(({ top }) => top));
  const likely = direct.size === 1 ? all.filter(({ top }) => direct.has(top)) : all;
  if (likely.length === 1) return likely[0].origins[line - 1];
  const turns = likely.map(({ origins }) => origins[line - 1]!.author)
    .map(({ session, turn }) => `turn ${turn} of ${session}`).sort().join(" or ");
  const why = tops.size === 1 ? "which shared a checkout" : "which wrote the same";
  return { doubt: `${turns}, ${why}` };
}
