/** Small versioned JSON files that are either whole or absent, even after a power cut. */
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { dirname } from "../path.ts";

/** Above the largest such file: an outcome that holds a long reply. */
const MAX_BYTES = 64 << 20;

const Versioned = z.object({ version: z.int() });

/** A kind of stored file. `version` is the newest that this release reads, and the one it writes. */
export interface Format<T> {
  readonly what: string;
  readonly version: number;
  readonly schema: z.ZodMiniType<T>;
}

/** Replaces `path` atomically, mode 0600, and returns once that is on disk. */
export function writeStored<T>(path: string, format: Format<T>, value: T): void {
  publish(path, format, value, Deno.renameSync);
}

/** Like {@link writeStored}, but the first writer wins. Says whether that was this one. */
export function createStored<T>(path: string, format: Format<T>, value: T): boolean {
  let isFirst = true;
  publish(path, format, value, (draft) => {
    try {
      Deno.linkSync(draft, path);
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
      isFirst = false;
    }
    discard(draft);
  });
  return isFirst;
}

function publish<T>(
  path: string,
  format: Format<T>,
  value: T,
  putInPlace: (draft: string, path: string) => void,
): void {
  const draft = `${path}.${Deno.pid}.tmp`;
  try {
    const text = `${JSON.stringify({ version: format.version, ...value })}\n`;
    Deno.writeTextFileSync(draft, text, { mode: 0o600 });
    syncToDisk(draft);
    putInPlace(draft, path);
    syncToDisk(dirname(path));
  } catch (error) {
    discard(draft);
    throw new Failure(`cannot write the ${format.what} ${path}: ${messageOf(error)}`);
  }
}

/** Reads `path`, or gives `undefined` if it is absent. A damaged or newer file is a `Failure`. */
export function readStored<T>(path: string, format: Format<T>): T | undefined {
  const damaged = (): Failure =>
    new Failure(`the ${format.what} ${path} is damaged; restore or remove it`);
  let json: unknown;
  try {
    const info = Deno.statSync(path);
    if (!info.isFile || info.size > MAX_BYTES) throw damaged();
    json = JSON.parse(new TextDecoder().decode(Deno.readFileSync(path)));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    if (error instanceof Failure || error instanceof SyntaxError) throw damaged();
    const kind = error instanceof Deno.errors.PermissionDenied ? "denied" : "failed";
    throw new Failure(`cannot read the ${format.what} ${path}: ${messageOf(error)}`, kind);
  }
  const version = Versioned.safeParse(json).data?.version;
  if (version === undefined) throw damaged();
  refuseNewer(`${format.what} ${path}`, version, format.version);
  const parsed = format.schema.safeParse(json);
  if (!parsed.success) throw damaged();
  return parsed.data;
}

/** Refuses data that a later release wrote. */
export function refuseNewer(what: string, version: number, supported: number): void {
  if (version <= supported) return;
  throw new Failure(
    `the ${what} has format version ${version}, and this relaykit reads up to ${supported}; ` +
      "upgrade relaykit",
  );
}

/** Removes a file whose absence is all that is wanted, if that can be done. */
export function discard(path: string): void {
  try {
    Deno.removeSync(path);
  } catch {
    // It is gone already, or the disk is read-only and whoever writes next will say so.
  }
}

function syncToDisk(path: string): void {
  using file = Deno.openSync(path);
  file.syncSync();
}
