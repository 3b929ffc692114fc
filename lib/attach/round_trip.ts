/** Judges from the heartbeat whether a link is slow enough for predictive echo. Pure. */

export const PREDICT_MODES = ["auto", "always", "never"] as const;
export type PredictMode = typeof PREDICT_MODES[number];

/** `auto` starts above the first, and stops below the second, so that it does not flap. */
const SLOW_MS = 30, FAST_MS = 20;
/** A busy host or terminal delays some pongs. Only distance delays them all. */
const MIN_SAMPLES = 3, MAX_SAMPLES = 8;

export interface RoundTrips {
  readonly samples: readonly number[];
  readonly slow: boolean;
}

export const UNMEASURED: RoundTrips = { samples: [], slow: false };

export function withSample(trips: RoundTrips, ms: number): RoundTrips {
  const samples = [...trips.samples, ms].slice(-MAX_SAMPLES);
  const slow = Math.min(...samples) > (trips.slow ? FAST_MS : SLOW_MS);
  return { samples, slow: slow && samples.length >= MIN_SAMPLES };
}

/** Whether the link seems slow, and another ping now would settle it sooner than the next beat. */
export function needsSample({ samples }: RoundTrips): boolean {
  return samples.length < MIN_SAMPLES && Math.min(...samples) > SLOW_MS;
}

/** The median. */
export function typicalMs({ samples }: RoundTrips): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? 0;
}
