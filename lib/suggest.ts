/** `; did you mean "x"?` for the candidate nearest to a mistyped word, or nothing. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const typed = word.slice(0, 80).toLowerCase();
  let best = { hint: "", distance: Math.max(1, Math.floor(typed.length / 3)) + 1 };
  for (const candidate of candidates) {
    const distance = editDistance(typed, candidate.slice(0, 80).toLowerCase());
    if (distance < best.distance) best = { hint: `; did you mean "${candidate}"?`, distance };
  }
  return best.hint;
}

/** Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        rows[i - 1][j] + 1,
        row[j - 1] + 1,
        rows[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? rows[i - 2][j - 2] + 1 : Infinity,
      );
    }
  }
  return rows[a.length][b.length];
}
