/** Reads recordings in every version of asciicast that asciinema has written, plain or compressed. */
import { parseJson } from "../bytes.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { linesOf } from "../lines.ts";
import { parseSize, type Size } from "./size.ts";

/** A line holds one chunk of output; the host's are at most 64 KiB before escaping. */
const MAX_LINE_LENGTH = 16 << 20;
/** Version 1 is one JSON document, and so has to be read whole. */
const MAX_DOCUMENT_LENGTH = 64 << 20;
const NEWEST_VERSION = 3;

const IdleLimit = z.optional(z.nullable(z.number()));
const Header = z.union([
  z.object({
    version: z.literal(1),
    width: z.int(),
    height: z.int(),
    stdout: z.array(z.tuple([z.number(), z.string()])),
  }),
  z.object({ version: z.literal(2), width: z.int(), height: z.int(), idle_time_limit: IdleLimit }),
  z.object({
    version: z.literal(3),
    term: z.object({ cols: z.int(), rows: z.int() }),
    idle_time_limit: IdleLimit,
  }),
]);
const Versioned = z.object({ version: z.number() });
/** Only output and resizes are played. What other events carry is their own affair. */
const EventLine = z.tuple([z.number(), z.string(), z.unknown()]);

/** One moment of a recording, `time` seconds in. The first is always its size. */
export type CastEvent =
  | { readonly type: "output"; readonly time: number; readonly text: string }
  | {
    readonly type: "resize";
    readonly time: number;
    readonly size: Size;
    /** In the first, the longest pause that the recording asks to be played with. */
    readonly idleLimit?: number;
  };

/** Streams the events of the recording at `path`. Damage throws after the events before it. */
export async function* readCast(path: string): AsyncGenerator<CastEvent> {
  const lines = contentLines(path);
  try {
    const header = await readHeader(path, lines);
    const size = header.version === 3 ? header.term : { cols: header.width, rows: header.height };
    const idleLimit = header.version !== 1 && header.idle_time_limit;
    yield { type: "resize", time: 0, size, ...idleLimit && idleLimit > 0 ? { idleLimit } : {} };
    let time = 0;
    if (header.version === 1) {
      for (const [delay, text] of header.stdout) {
        yield { type: "output", time: time += delay, text };
      }
    }
    for await (const { line, number } of lines) {
      const [when, code, data] = EventLine.safeParse(parseJson(line)).data ?? [];
      if (when === undefined || (code === "o" && typeof data !== "string")) {
        throw new Failure(`the recording ${path} is cut short or damaged at line ${number}`);
      }
      // Version 2 counts from the start, and version 3 from the event before.
      time = header.version === 2 ? when : time + when;
      const size = code === "r" && parseSize(String(data));
      if (code === "o") yield { type: "output", time, text: String(data) };
      else if (size) yield { type: "resize", time, size };
    }
  } finally {
    await lines.return(undefined);
  }
}

type Lines = AsyncGenerator<{ line: string; number: number }>;

async function readHeader(path: string, lines: Lines): Promise<z.infer<typeof Header>> {
  const first = (await lines.next()).value?.line;
  if (first === undefined) throw new Failure(`the recording ${path} is empty`);
  const opensDocument = first.trimStart().startsWith("{");
  const json = parseJson(first) ?? (opensDocument && parseJson(await readRest(path, first, lines)));
  const header = Header.safeParse(json).data;
  if (header) return header;
  const version = Versioned.safeParse(json).data?.version ?? 0;
  throw new Failure(
    version > NEWEST_VERSION
      ? `${path} is asciicast version ${version}, and this relaykit reads up to ${NEWEST_VERSION}`
      : `${path} is not a recording: its first line is not an asciicast header`,
  );
}

async function readRest(path: string, first: string, lines: Lines): Promise<string> {
  let text = first;
  for await (const { line } of lines) {
    text += line;
    if (text.length <= MAX_DOCUMENT_LENGTH) continue;
    throw new Failure(`${path} is over 64 MiB in one document; use 'asciinema convert' on it`);
  }
  return text;
}

/** The lines that are neither blank nor comments. */
async function* contentLines(path: string): Lines {
  let [number, sinceNewline] = [0, 0];
  const bounded = new TransformStream<string, string>({
    transform(text, controller): void {
      const newline = text.lastIndexOf("\n");
      sinceNewline = newline < 0 ? sinceNewline + text.length : text.length - newline;
      if (sinceNewline <= MAX_LINE_LENGTH) return controller.enqueue(text);
      throw new Failure(`${path} is not a recording: it has a line over 16 MiB`);
    },
  });
  try {
    const text = (await bytesOf(path)).pipeThrough(new TextDecoderStream()).pipeThrough(bounded);
    for await (const line of linesOf(text)) {
      number++;
      if (line.trim() !== "" && !line.startsWith("#")) yield { line, number };
    }
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`cannot read the recording ${path}: ${messageOf(error)}`);
  }
}

async function bytesOf(path: string): Promise<ReadableStream<Uint8Array<ArrayBuffer>>> {
  if ((await Deno.stat(path)).isDirectory) throw new Error("it is a directory");
  const { readable } = await Deno.open(path);
  if (!/\.(gz|zst)$/.test(path)) return readable;
  const [{ Readable }, zlib] = await Promise.all([import("node:stream"), import("node:zlib")]);
  const unpack = path.endsWith(".gz") ? zlib.createGunzip() : zlib.createZstdDecompress();
  return ReadableStream.from(Readable.from(readable).compose(unpack));
}
