import { createHash } from "node:crypto";
import { z } from "zod";
import { StartupError } from "@/lib/shared/startup-error";

export const FORMAT = "countersign-backup";
export const VERSION = 1;
/** Rows travel in batches of about this size, so memory does not grow with the store. */
export const BATCH_BYTES = 2 * 1024 * 1024;
/** Far more than any row that the API's limits allow. */
const LONGEST_LINE = 128 * 1024 * 1024;
const NEWLINE = 0x0a;
const BRACKET = 0x5b;

const Header = z.object({
  format: z.literal(FORMAT),
  version: z.number(),
  made_at: z.iso.datetime(),
  migrations: z.array(z.string()),
  /** Tells the secret apart without holding it. Null if no server ever ran on the store. */
  signing_key: z.object({ id: z.string(), publicKey: z.string() }).nullable(),
});
export type Header = z.infer<typeof Header>;

const Marker = z.union([
  z.object({ table: z.string(), columns: z.array(z.string()) }),
  z.object({ sequence: z.string(), value: z.string() }),
  z.object({ end: z.string() }),
]);
type Marker = z.infer<typeof Marker>;

/** A row stays the JSON text that the database wrote and will read. */
export type Entry = { header: Header } | { row: string } | Exclude<Marker, { end: string }>;
export type Chunks = AsyncIterable<Uint8Array>;

export function damaged(cause: string): StartupError {
  return new StartupError(`The backup is damaged: ${cause}. Nothing was restored. Use another copy.`);
}

export function line(value: Header | Marker): string {
  return `${JSON.stringify(value)}\n`;
}

/** Adds the end record: the SHA-256 of all that comes before it. */
export async function* withEnd(texts: AsyncIterable<string> | Iterable<string>): Chunks {
  const hash = createHash("sha256");
  for await (const text of texts) {
    const bytes = Buffer.from(text);
    hash.update(bytes);
    yield bytes;
  }
  yield Buffer.from(line({ end: hash.digest("hex") }));
}

/** Each with its line end. `readline` would also split at U+2028, which JSON leaves unescaped. */
async function* linesOf(chunks: Chunks): AsyncGenerator<Buffer> {
  let pieces: Uint8Array[] = [];
  let held = 0;
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end + 1)]);
      [pieces, held, start] = [[], 0, end + 1];
    }
    pieces.push(chunk.subarray(start));
    held += chunk.length - start;
    if (held > LONGEST_LINE) throw damaged("a line is longer than any row");
  }
  if (held > 0) throw damaged("it ends in the middle of a line");
}

function parseLine(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

function readHeader(bytes: Buffer): Header {
  const value = parseLine(bytes);
  const kind = Header.pick({ format: true, version: true }).safeParse(value).data;
  if (!kind) throw new StartupError("This is not a file that `countersign admin backup` wrote.");
  if (kind.version > VERSION) throw fromNewerVersion(`its format is number ${kind.version}`);
  const header = Header.safeParse(value).data;
  if (!header) throw damaged("its first line is incomplete");
  return header;
}

export function fromNewerVersion(sign: string): StartupError {
  return new StartupError(
    `A newer version of Countersign made this backup (${sign}). Upgrade Countersign, then restore it.`,
  );
}

/** The header comes first. Nothing that this yields may count until it has finished without throwing. */
export async function* readEntries(chunks: Chunks): AsyncGenerator<Entry> {
  const hash = createHash("sha256");
  let number = 0;
  let ended = false;
  for await (const bytes of linesOf(chunks)) {
    if (ended) throw damaged("something follows its end record");
    if (++number === 1) yield { header: readHeader(bytes) };
    else if (bytes[0] === BRACKET) yield { row: bytes.toString() };
    else {
      const marker = Marker.safeParse(parseLine(bytes)).data;
      if (!marker) throw damaged(`line ${number} cannot be read`);
      if ("end" in marker) {
        if (marker.end !== hash.copy().digest("hex")) throw damaged("it does not match its checksum");
        ended = true;
      } else yield marker;
    }
    hash.update(bytes);
  }
  if (!ended) throw damaged("it is cut off before its end record");
}
