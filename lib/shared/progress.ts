import { SingleBar } from "cli-progress";

/** Passes chunks on, and shows how far they have come if standard error is a terminal. */
export async function* withProgress(
  chunks: AsyncIterable<Uint8Array>,
  label: string,
  totalBytes?: number,
): AsyncGenerator<Uint8Array> {
  const format = totalBytes ? `${label} {bar} {percentage}%` : `${label} {megabytes} MB`;
  const bar = new SingleBar({ format, clearOnComplete: true, linewrap: true });
  let bytes = 0;
  bar.start(totalBytes ?? Number.MAX_SAFE_INTEGER, 0, { megabytes: 0 });
  try {
    for await (const chunk of chunks) {
      bytes += chunk.length;
      bar.update(bytes, { megabytes: (bytes / 1e6).toFixed(1) });
      yield chunk;
    }
  } finally {
    bar.stop();
  }
}
