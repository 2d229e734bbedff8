const SECONDS_KEPT = 16;
const seconds = new Map<number, string>();

/** `toISOString`, which is slow enough to show in a submit's profile, done once for each second. */
export function isoTime(date: Date): string {
  const milliseconds = date.getUTCMilliseconds();
  const second = date.getTime() - milliseconds;
  let start = seconds.get(second);
  if (!start) {
    if (seconds.size === SECONDS_KEPT) seconds.clear();
    start = date.toISOString().slice(0, -4);
    seconds.set(second, start);
  }
  return `${start}${String(milliseconds).padStart(3, "0")}Z`;
}
