import { writeFileSync } from "node:fs";

/** The time of day of the server processes that are started with its `env`. The machine's own is left alone. */
export class Clock {
  readonly env: Record<string, string>;

  constructor(private readonly file: string) {
    const preload = new URL("clock-preload.js", import.meta.url);
    this.env = { NODE_OPTIONS: `--import=${preload}`, CLOCK_OFFSET_FILE: file };
    writeFileSync(file, new Float64Array(1));
  }

  /** From now on it is this many milliseconds ahead of the machine's, or behind if negative. */
  setOffset(ms: number): void {
    writeFileSync(this.file, Float64Array.of(Math.round(ms)), { flag: "r+" });
  }
}
