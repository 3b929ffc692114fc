/** What a program that has failed to start said of the cause. */

const QUOTED_ROWS = 3;
const CAUSE = /^(\w*error\b|fatal\b|(unknown|unexpected|invalid) (option|argument))/i;

/** The last few of `rows`; or those from its error on, which a screenful of usage may follow. */
export function lastWords(rows: readonly string[]): string[] {
  const said = rows.map((row) => row.trim()).filter((row) => /[\p{L}\p{N}]/u.test(row));
  const cause = said.findLastIndex((row) => CAUSE.test(row));
  return cause < 0 ? said.slice(-QUOTED_ROWS) : said.slice(cause, cause + QUOTED_ROWS);
}
