const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const short = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

/** A rare event never reads as none, nor nearly all as all. */
export function formatShare(part: number, whole: number): string {
  if (whole === 0) return "–";
  if (part < whole && part / whole > 0.999) return ">99.9%";
  return part > 0 && part / whole < 0.001 ? "<0.1%" : percent.format(part / whole);
}

export function formatBytes(bytes: number): string {
  // What rounds up to a thousand belongs to the next unit.
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes / 0.99995)) / 3));
  return `${short.format(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** In its two largest units, since one alone would show 1 h 59 min as 1 h. */
export function formatSeconds(seconds: number | null): string {
  if (seconds === null) return "–";
  if (seconds < 1) return "<1 s";
  const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
  if (whole < 120) return `${whole} s`;
  const [count, large, small] = whole < 3600 ? [whole, "min", "s"] : [minutes, "h", "min"];
  const first = `${Math.floor(count / 60)} ${large}`;
  return count % 60 === 0 ? first : `${first} ${count % 60} ${small}`;
}
