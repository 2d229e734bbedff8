import http from "node:http";
import { readText } from "@/lib/clients/hook/read-text";

/** The proxy answers this name itself. No resolver knows a name under `.invalid`. */
export const SUPERVISOR_HOST = "supervisor.countersign.invalid";
export const SUPERVISOR_URL = `http://${SUPERVISOR_HOST}`;

/** From inside the sandbox: posts to the supervisor's `serve`, and resolves as its answer begins. */
export function postToSupervisor(
  route: `/${string}`,
  body: string,
  signal?: AbortSignal,
): Promise<http.IncomingMessage> {
  const proxy = URL.parse(process.env.HTTP_PROXY ?? "");
  if (!process.env.COUNTERSIGN_SUPERVISOR || !proxy) {
    return Promise.reject(new Error("This works only inside `countersign run`."));
  }
  const { hostname, port, username, password } = proxy;
  const credential = Buffer.from(`${decodeURIComponent(username)}:${password}`).toString("base64");
  const headers = { host: SUPERVISOR_HOST, "proxy-authorization": `Basic ${credential}` };
  const target = { hostname, port, path: SUPERVISOR_URL + route };
  return new Promise((resolve, reject) => {
    // The default agent would follow the proxy variables a second time.
    const agent = new http.Agent();
    http
      .request({ ...target, method: "POST", headers, agent, signal }, resolve)
      .on("error", reject)
      .end(body);
  });
}

/** The whole text of the answer. Any status but 200 throws that text. */
export async function askSupervisor(
  route: `/${string}`,
  body: string,
  signal?: AbortSignal,
): Promise<string> {
  const response = await postToSupervisor(route, body, signal);
  const text = await readText(response);
  if (response.statusCode !== 200) throw new Error(text || `The supervisor answered ${response.statusCode}.`);
  return text;
}
