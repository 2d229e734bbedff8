import path from "node:path";
import { pathToFileURL } from "node:url";

/** For the processes of tests, which are too short to gain from much that Node.js does by default. */
export const QUICK_START = [
  // A third of a server's start would go on optimising the WebAssembly of PGlite and Prisma.
  "--wasm-tiering-budget=500000000",
  // And a tenth on collecting garbage while its heap grows.
  "--min-semi-space-size=32",
  "--initial-old-space-size=128",
  `--import=${pathToFileURL(path.join(import.meta.dirname, "quick-hashes.js"))}`,
];
