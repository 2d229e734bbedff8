// The embedded database's own thread. It is bundled as dist/database-worker.js.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { startDurablePglite } from "./durable-pglite";

/** A port to serve in place of the last one, or the word to shut down. */
export type Order = MessagePort | "close";

const pglite = await startDurablePglite(workerData);
let connection: MessagePort | undefined;

parentPort?.on("message", async (order: Order) => {
  connection?.close();
  if (order === "close") {
    await pglite.close();
    process.exit(0);
  }
  connection = order;
  // The session outlives a discarded client, so end what that one left open, as a server would.
  if (pglite.isInTransaction()) await pglite.exec("ROLLBACK");
  order.on("message", (request: Uint8Array) => {
    if (order !== connection) return;
    // The other ways in would also parse every answer, and keep it for ever.
    void pglite.execProtocolRawStream(request, {
      syncToFs: false,
      onRawData(bytes) {
        const copy = bytes.slice();
        order.postMessage(copy, [copy.buffer]);
      },
    });
  });
});
parentPort?.postMessage("ready");
