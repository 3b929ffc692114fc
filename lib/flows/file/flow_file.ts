/** Reads a flow file from disk, and refuses one that has faults. */
import { messageOf } from "../../failure.ts";
import { type FlowDocument, parseFlowDocument } from "./document.ts";
import { type Fault, Refusal } from "./fault.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** The parsed file. Throws a refusal if it cannot be read, or has faults of syntax. */
export async function readDocument(file: string): Promise<FlowDocument> {
  const document = parseFlowDocument(file, await readText(file));
  if (document.faults.length > 0) throw refusalOf(file, document.faults);
  return document;
}

/** `faults` in the order of the file, each once. */
export function inOrder(faults: Fault[]): Fault[] {
  const distinct = new Map(faults.map((fault) => [JSON.stringify(fault), fault]));
  return [...distinct.values()].sort((a, b) => a.line - b.line || a.column - b.column);
}

/** The refusal of a file that has `faults`. */
export function refusalOf(file: string, faults: Fault[]): Refusal {
  const sorted = inOrder(faults);
  const count = sorted.length === 1 ? "1 fault" : `${sorted.length} faults`;
  return new Refusal("invalid_flow", `${file} has ${count}; nothing was run`, sorted);
}

/** Reads in pieces, since the file may be a pipe with no end. */
async function readText(file: string): Promise<string> {
  try {
    const pieces: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for await (const piece of (await Deno.open(file)).readable) {
      size += piece.length;
      if (size > MAX_FILE_BYTES) throw new Error("it is over 4 MiB; split the flow");
      pieces.push(piece);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(await new Blob(pieces).bytes());
  } catch (error) {
    const cause = error instanceof TypeError
      ? "it is not UTF-8 text; save it as UTF-8"
      : messageOf(error).replace(/ \(os error.*/, "");
    throw new Refusal("invalid_flow", `cannot read ${file}: ${cause}`);
  }
}
