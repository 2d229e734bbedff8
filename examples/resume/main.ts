// npx tsx examples/resume/main.ts [REQUEST]: with a request, asks and exits. Without one, takes webhooks on port 4100.
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Countersign } from "@/sdk/src";
import { scriptedAgent } from "./agent";
import { createWorker } from "./worker";

const webhookSecret = process.env.WEBHOOK_SECRET;
if (!webhookSecret)
  throw new Error("Set WEBHOOK_SECRET to the secret of a webhook for http://127.0.0.1:4100.");
const folder = path.join(tmpdir(), "countersign-paused-chats");
mkdirSync(folder, { recursive: true, mode: 0o700 });

const agent = scriptedAgent((mail) => console.log("Sent:", mail));
const worker = createWorker({ agent, countersign: new Countersign(), folder, webhookSecret });
const [request] = process.argv.slice(2);
if (request) await worker.ask("user-1", request);
else worker.webhooks.listen(4100, "127.0.0.1", () => console.log("Waiting for decisions."));
