/** Named numbers, and their medians over rounds. */
export type Figures = Record<string, number>;

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
}

/** Measures `rounds` times, and gives the median of each figure. */
export async function medians(
  rounds: number,
  measure: (round: number) => Promise<Figures>,
): Promise<Figures> {
  const all: Figures[] = [];
  for (let round = 0; round < rounds; round++) all.push(await measure(round));
  return Object.fromEntries(
    Object.keys(all[0]).map((name) => [name, quantile(all.map((figures) => figures[name]), 0.5)]),
  );
}
