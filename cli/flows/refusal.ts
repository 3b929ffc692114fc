/** How every `flows` command refuses. */
import { type Fault, Refusal } from "../../lib/flows/file/fault.ts";
import { printable } from "../../lib/terminal/printable.ts";
import { FAILURE_CODES } from "../exit_codes.ts";
import { note } from "../print.ts";

/** The override that `resume` and `replay` share. */
export const ALLOW_FLAG = {
  "allow-human-influenced": { help: "Go on although a person could type into a step" },
} as const;

/** Runs `command`. If it is refused, prints why on stderr and gives the exit code 2. */
export async function unlessRefused(command: () => number | Promise<number>): Promise<number> {
  try {
    return await command();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    for (const line of [...error.faults.map(faultLine), error.message]) note(printable(line));
    return FAILURE_CODES.usage;
  }
}

/** Prints each warning about a flow file on stderr. */
export function noteWarnings(warnings: readonly Fault[]): void {
  for (const warning of warnings) {
    note(printable(faultLine({ ...warning, message: `warning: ${warning.message}` })));
  }
}

/** The form that compilers use, which editors can jump to. */
function faultLine({ file, line, column, field, message }: Fault): string {
  return [`${file}:${line}:${column}`, field, message].filter(Boolean).join(": ");
}
