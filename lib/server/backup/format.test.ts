import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { StartupError } from "@/lib/shared/startup-error";
import { FORMAT, line, readEntries, withEnd } from "./format";

const header = line({
  format: FORMAT,
  version: 1,
  made_at: "2030-01-01T00:00:00Z",
  migrations: [],
  signing_key: null,
});
const cell = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\u2028", "\r\n", null));
const rows = fc.array(fc.array(cell).map((cells) => `${JSON.stringify(cells)}\n`));
const write = (lines: string[]) => buffer(Readable.from(withEnd([header, ...lines])));

async function read(...chunks: Buffer[]) {
  const found = [];
  for await (const entry of readEntries(Readable.from(chunks))) if ("row" in entry) found.push(entry.row);
  return found;
}

test("rows read back wherever the bytes are split, and no cut or changed byte passes", async () => {
  await fc.assert(
    fc.property(rows, fc.nat(), fc.integer({ min: 1, max: 255 }), async (lines, place, flip) => {
      const bytes = await write(lines);
      const at = place % bytes.length;
      expect(await read(bytes.subarray(0, at), bytes.subarray(at))).toEqual(lines);
      await expect(read(bytes.subarray(0, at))).rejects.toThrow(StartupError);
      bytes[at] = (bytes[at] ?? 0) ^ flip;
      await expect(read(bytes)).rejects.toThrow(StartupError);
    }),
    { seed: 1 },
  );
});
