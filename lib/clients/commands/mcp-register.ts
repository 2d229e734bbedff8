import { type Command, InvalidArgumentError } from "commander";

function numberUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+(\.\d+)?$/.test(text.trim()) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a number from 0 to ${most}.`);
  };
}

function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

export function addMcpCommands(program: Command): void {
  const mcp = program.command("mcp").description("put Countersign between an MCP client and its servers");
  const config = ["--config <file>", "an MCP client's list of servers, in JSON or TOML"] as const;

  mcp
    .command("serve", { isDefault: true })
    .description("run the gateway, with COUNTERSIGN_URL and an app key in COUNTERSIGN_KEY (the default)")
    .requiredOption(...config)
    .requiredOption("--intent <text>", "what the agent is for, as reviewers will read it")
    .option("--principal <id>", "for whom it acts (default: the key's principal, or your login name)")
    .option(
      "--wait <seconds>",
      "how long a pending call waits before it returns its link",
      numberUpTo(86_400),
      50,
    )
    .option("--http <port>", "serve Streamable HTTP at /mcp instead of stdio", numberUpTo(65_535))
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-host <names>", "host names, besides localhost, by which clients reach it", names)
    .option(
      "--trust-intent",
      "with --http, a request that a client states vouches for values as the user's words do",
    )
    .action(async (options) => (await import("./mcp-serve")).serveMcp(options));

  mcp
    .command("import")
    .description("print a draft policy for the servers' tools")
    .requiredOption(...config)
    .option("--agent <name>", "the agent that gets the tools", "mcp")
    .option("--read <tools>", "tools that you know only read, and so need no approval; * is any text", names)
    .option("--internal <tools>", "tools whose arguments stay inside the organisation", names)
    .option("--into <file>", "merge into this YAML policy instead of printing")
    .action(async (options) => (await import("./mcp-import")).importMcp(options));

  mcp
    .command("login <server>")
    .description("sign in to a remote server by OAuth, and keep its tokens for this user alone")
    .requiredOption(...config)
    .action(async (server, options) => (await import("./mcp-login")).logIn(server, options));

  mcp
    .command("logout <server>")
    .description("delete a remote server's tokens")
    .requiredOption(...config)
    .action(async (server, options) => (await import("./mcp-login")).logOut(server, options));
}
