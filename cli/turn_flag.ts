/** The value of `--turn`, for the commands that name one of a session's turns. */
import { Failure } from "../lib/failure.ts";

export function turnFlag(text: string | undefined): number | "last" | undefined {
  if (text === undefined || text === "last") return text;
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new Failure(`--turn takes a number from 1 or "last", not "${text}"`, "usage");
}
