import { once } from "node:events";
import { createInterface } from "node:readline";
import { readText } from "@/lib/clients/hook/read-text";
import { postToSupervisor } from "../supervisor";
import { type Ending, OUTSIDE_PATH, type OutsideMessage, type OutsideRequest } from "./messages";

/** From inside the sandbox: has the supervisor run a command, and prints its output as it comes. */
export async function askOutside(request: OutsideRequest): Promise<Ending> {
  const response = await postToSupervisor(OUTSIDE_PATH, JSON.stringify(request));
  if (response.statusCode !== 200) throw new Error(await readText(response));
  for await (const line of createInterface({ input: response })) {
    const message: OutsideMessage = JSON.parse(line);
    if ("status" in message) return message;
    const [stream, base64] =
      "stdout" in message ? [process.stdout, message.stdout] : [process.stderr, message.stderr];
    if (!stream.write(Buffer.from(base64, "base64"))) await once(stream, "drain");
  }
  throw new Error("The supervisor stopped before the command had ended.");
}
