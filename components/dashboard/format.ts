import { formatDuration } from "@/components/ui/format-time";

const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const short = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

/** A rare event never reads as none. */
export function formatShare(part: number, whole: number): string {
  if (whole === 0) return "–";
  return part > 0 && part / whole < 0.001 ? "<0.1%" : percent.format(part / whole);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${short.format(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function formatSeconds(seconds: number | null): string {
  if (seconds === null) return "–";
  return seconds < 1 ? "<1 s" : formatDuration(seconds * 1000);
}
