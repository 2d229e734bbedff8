import { spawn } from "node:child_process";
import { type HttpConnection, readConfig } from "@/lib/clients/mcp/config";
import { signIn } from "@/lib/clients/mcp/sign-in";
import { forgetSignIn, saveSignIn } from "@/lib/clients/mcp/sign-ins";
import { StartupError } from "@/lib/shared/startup-error";
import { complain, printable, say } from "@/lib/shared/terminal";

function remoteServer(id: string, file: string): HttpConnection {
  const servers = readConfig(file);
  const connection = servers.find((server) => server.id === id)?.connection;
  if (connection && "url" in connection) return connection;
  const problem = connection
    ? `"${id}" is started by a command, and only a server with a "url" has a sign-in.`
    : `${file} has no enabled server "${id}". It has ${servers.map((server) => server.id).join(", ")}.`;
  throw new StartupError(printable(problem));
}

function show(url: URL): void {
  complain("Open this address in a browser on this machine, and sign in:");
  say(url.href);
  if (!process.stdout.isTTY || process.platform === "win32") return;
  const opener = process.platform === "darwin" ? "open" : "xdg-open";
  // The address is on the screen in case this fails.
  spawn(opener, [url.href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

export async function logIn(id: string, { config }: { config: string }): Promise<void> {
  const connection = remoteServer(id, config);
  try {
    if (!connection.oauth) throw new Error('its entry has an "Authorization" header, or switches OAuth off');
    saveSignIn(id, connection.url, await signIn(connection, show));
  } catch (error) {
    const { message, cause } = error as Error;
    const why = cause instanceof Error ? cause.message : message;
    throw new StartupError(printable(`Could not sign in to "${id}": ${why.replace(/\.$/, "")}.`));
  }
  complain(`Signed in to "${id}".`);
}

export function logOut(id: string, { config }: { config: string }): void {
  const wasSignedIn = forgetSignIn(id, remoteServer(id, config).url);
  complain(wasSignedIn ? `Deleted the tokens for "${id}".` : `Nobody was signed in to "${id}".`);
}
