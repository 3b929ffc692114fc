/** The manual's tables of what some CLIs lack. */
import { CLI_NAMES } from "./clis.ts";

/** A line for each of `rows`, given as `[title, whyNot(name)]`, that has a reason for some CLI. */
export function exceptionRows(header, rows) {
  const cellOf = (whyNot) =>
    [...Map.groupBy(CLI_NAMES.filter(whyNot), whyNot)]
      .map(([reason, names]) => `${names.map((name) => `\`${name}\``).join(", ")}: ${reason}`)
      .join("; ");
  const cells = rows.map(([title, whyNot]) => [title, cellOf(whyNot)]).filter(([, cell]) => cell);
  return [header, ...cells].map((row) => `| ${row.join(" | ")} |`);
}
