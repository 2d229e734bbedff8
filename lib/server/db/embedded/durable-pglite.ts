import fs from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import path from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { makePrivateFolder, syncToDisk } from "@/lib/server/config/data-dir";

/** PGlite's defaults pass -F, which turns fsync off, and its fdatasync does nothing. */
const START_PARAMS = [
  ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
  "-c",
  "wal_sync_method=fsync",
  // Everything waits for ANALYZE, so it samples 3,000 rows and not 30,000.
  "-c",
  "default_statistics_target=10",
  // And for a checkpoint, which has less to write when pages leave the cache sooner. The system caches them too.
  "-c",
  "shared_buffers=32MB",
];

/** Emscripten's internals, which is why PGlite's version is pinned. */
interface NodeFsInternals {
  stream_ops: { fsync?(stream: { nfd: number }): number };
  tryFSOperation(operation: () => void): void;
}

/** Emscripten's Node file system has no fsync, so PostgreSQL's calls would succeed without doing anything. */
class SyncingNodeFS extends NodeFS {
  override async init(...args: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...args);
    const addFsync = (module: unknown): void => {
      const { NODEFS } = module as { NODEFS: NodeFsInternals };
      NODEFS.stream_ops.fsync = ({ nfd }) => {
        // Windows cannot flush a folder.
        if (process.platform === "win32" && fs.fstatSync(nfd).isDirectory()) return 0;
        NODEFS.tryFSOperation(() => fs.fsyncSync(nfd));
        return 0;
      };
    };
    return {
      emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync], onAbort },
    };
  }
}

/** PGlite would carry on after a PANIC, with memory that no longer matches the disk. This ends its thread. */
function onAbort(): never {
  process.exit(1);
}

/** Starts PGlite so that a commit is on disk when it returns. The caller holds the folder's lock. */
export async function startDurablePglite(folder: string): Promise<PGlite> {
  if (!fs.existsSync(folder)) await initialise(folder);
  // PGlite would take the folder for a new one and write an empty database over it.
  if (!fs.existsSync(path.join(folder, "PG_VERSION"))) throw new Error("its PG_VERSION file is missing");
  return PGlite.create({ fs: new SyncingNodeFS(folder), startParams: START_PARAMS });
}

/** Built aside and renamed, so that a crash leaves either no database or a whole one. */
async function initialise(folder: string): Promise<void> {
  const draft = `${folder}.incomplete`;
  await rm(draft, { recursive: true, force: true });
  await makePrivateFolder(draft);
  await (await PGlite.create({ fs: new NodeFS(draft) })).close();
  const names = ["", ...(await readdir(draft, { recursive: true }))];
  // A few at a time: the disk merges them, and there are more files than a process may have open.
  while (names.length > 0)
    await Promise.all(names.splice(0, 64).map((name) => syncToDisk(path.join(draft, name))));
  await rename(draft, folder);
  await syncToDisk(path.dirname(folder));
}
