import { SdkErrorCode } from "@modelcontextprotocol/client";
import type { Connection } from "./config";

interface Failure extends Error {
  code?: unknown;
  status?: unknown;
}

const IN_WORDS = new Map<unknown, string>([
  ["ECONNREFUSED", "nothing listens at its address"],
  ["ENOTFOUND", "its host name is not known"],
  ["EACCES", "its command may not be run"],
  [SdkErrorCode.ConnectionClosed, "it stopped before it had answered"],
  [SdkErrorCode.RequestTimeout, "it did not answer in time"],
  [401, "it refused the credentials (HTTP 401)"],
  [403, "it refused access (HTTP 403)"],
  [404, "there is no MCP server at its address (HTTP 404)"],
  [405, "there is no MCP server at its address (HTTP 405)"],
]);

/** Why a server could not be reached, in words. The client wraps the telling error in others. */
export function connectionProblem(error: Failure, connection: Connection): string {
  if (error.code === "ENOENT" && "command" in connection)
    return `its command, ${connection.command}, ${connection.cwd ? "or its cwd " : ""}was not found`;
  const known = IN_WORDS.get(error.status) ?? IN_WORDS.get(error.code);
  if (known) return known;
  if (error.cause instanceof Error) return connectionProblem(error.cause, connection);
  // A validator's report is a page of JSON.
  return /^\s*\[|"code":/.test(error.message) ? "its answer is not valid MCP" : error.message.slice(0, 300);
}
