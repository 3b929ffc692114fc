/**
 * File names as Git lists them. A name is bytes, and need not be UTF-8. In one that is not, each
 * byte over 127 stands here as a lone surrogate, which no real text has, so that it can go back to
 * Git unchanged.
 */
import { concat, decode, encode } from "../bytes.ts";

const FIRST_SURROGATE = 0xdc00;

/** The records of a listing that Git printed with `-z`. */
export function splitRecords(listing: Uint8Array): string[] {
  const text = decode(listing);
  const records = text.split("\0").slice(0, -1);
  if (!text.includes("\ufffd")) return records;
  let start = 0;
  return records.map((record) => {
    const bytes = listing.subarray(start, listing.indexOf(0, start));
    start += bytes.length + 1;
    return isUtf8(bytes) ? record : Array.from(bytes, escapeByte).join("");
  });
}

/** The input for a command that reads records with `-z`. */
export function joinRecords(records: readonly string[]): Uint8Array {
  const ended = records.map((record) => `${record}\0`);
  const text = ended.join("");
  if (text.isWellFormed()) return encode(text);
  const unescaped = (record: string): Uint8Array =>
    Uint8Array.from(record, (character) => character.charCodeAt(0) & 0xff);
  return concat(ended.map((record) => record.isWellFormed() ? encode(record) : unescaped(record)));
}

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** The directories that hold `path`, outermost first. */
export function parentsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function escapeByte(byte: number): string {
  return String.fromCharCode(byte < 0x80 ? byte : FIRST_SURROGATE + byte);
}
