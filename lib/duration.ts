/** Lengths of time, as people write and read them. */

export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;
const UNIT_MS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1_000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};

/** The length of a time such as `90s` or `2h`, if `text` is one. */
export function durationMs(text: string): number | undefined {
  const [, number, unit] = DURATION.exec(text) ?? [];
  return unit ? Number(number) * UNIT_MS[unit] : undefined;
}

/** `ms` in its largest whole unit, such as `40s` or `3h`. */
export function roughly(ms: number): string {
  const unit = ["d", "h", "m"].find((each) => ms >= UNIT_MS[each]) ?? "s";
  return `${Math.max(0, Math.floor(ms / UNIT_MS[unit]))}${unit}`;
}
