export const SECONDS_IN = { days: 86_400, hours: 3600, minutes: 60, seconds: 1 };
export type TimeUnit = keyof typeof SECONDS_IN;
export const TIME_UNITS = Object.keys(SECONDS_IN) as TimeUnit[];

export function largestWholeUnit(seconds: number): TimeUnit {
  return TIME_UNITS.find((unit) => seconds % SECONDS_IN[unit] === 0) ?? "seconds";
}

/** Exact, and worded to follow "per": "day", "90 minutes". */
export function describeSeconds(seconds: number): string {
  const unit = largestWholeUnit(seconds);
  return seconds === SECONDS_IN[unit] ? unit.slice(0, -1) : `${seconds / SECONDS_IN[unit]} ${unit}`;
}
