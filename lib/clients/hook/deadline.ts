/** Seconds that the hook gives itself, unless `--deadline` says otherwise. */
export const DEFAULT_DEADLINE = 570;

export function readDeadline(text: string): number {
  const seconds = Number(text);
  if (Number.isInteger(seconds) && seconds >= 2 && seconds <= 86_400) return seconds;
  throw new Error("--deadline takes a whole number of seconds, from 2 to 86400.");
}

/** The wait for a person ends early enough to redeem, or to answer with the review link. */
export function endOfWait(deadline: number): number {
  return deadline - Math.min(10_000, (deadline - Date.now()) / 2);
}
