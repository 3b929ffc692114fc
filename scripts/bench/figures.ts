/** Named numbers, and their medians over rounds. */
export type Figures = Record<string, number>;

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
}

/** Measures `rounds` times, and gives the median of each figure, or for `worst`, the highest. */
export async function medians(
  rounds: number,
  measure: (round: number) => Promise<Figures>,
  worst?: RegExp,
): Promise<Figures> {
  const all: Figures[] = [];
  for (let round = 0; round < rounds; round++) all.push(await measure(round));
  return Object.fromEntries(
    Object.keys(all[0]).map((name) => {
      const values = all.map((figures) => figures[name]);
      return [name, worst?.test(name) ? Math.max(...values) : quantile(values, 0.5)];
    }),
  );
}
