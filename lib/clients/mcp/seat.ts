import type { ClientCapabilities } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import type { ServerConfig } from "./config";
import type { Question } from "./exchange";
import { Gate } from "./gate";
import { Gateway, type Shared } from "./gateway";
import { type SessionTerms, StandingSession } from "./standing-session";
import { Tasks } from "./tasks";

/** Each kind of client starts every server anew. */
const MOST_KINDS_OF_CLIENT = 4;
const APPS = "io.modelcontextprotocol/ui";

/** Those of a client's capabilities that the gateway can pass on. A server lists its tools by them. */
function passedOn({ elicitation, sampling, roots, extensions }: ClientCapabilities = {}): ClientCapabilities {
  return {
    ...(elicitation && {
      elicitation: {
        ...((elicitation.form || !elicitation.url) && { form: {} }),
        ...(elicitation.url && { url: {} }),
      },
    }),
    ...(sampling && { sampling: sampling.tools ? { tools: {} } : {} }),
    ...(roots && { roots: {} }),
    ...(extensions?.[APPS] && { extensions: { [APPS]: extensions[APPS] } }),
  };
}

/** All that is one user's: a session, its calls and tasks, and connections to the servers for each kind of client. */
export class Seat {
  readonly tasks = new Tasks();
  /** Told of changed lists and resources. */
  readonly listeners = new Set<(notification: Question) => void>();
  readonly #shared: Shared;
  readonly #gateways = new LRUCache<string, Gateway>({
    max: MOST_KINDS_OF_CLIENT,
    dispose: (gateway) => void gateway.close(),
  });

  constructor(
    private readonly servers: ServerConfig[],
    terms: SessionTerms,
    { isRemote }: { isRemote: boolean },
  ) {
    const session = new StandingSession(terms);
    const notify = (notification: Question): void => {
      for (const listener of this.listeners) listener(notification);
    };
    this.#shared = { session, gate: new Gate(session), firstSeen: new Map(), isRemote, notify };
  }

  /** Fails if Countersign does. */
  async open(): Promise<void> {
    await this.#shared.session.current();
  }

  gatewayFor(client: ClientCapabilities | undefined): Gateway {
    const capabilities = passedOn(client);
    const kind = JSON.stringify(capabilities);
    let gateway = this.#gateways.get(kind);
    if (!gateway) {
      gateway = new Gateway(this.servers, this.#shared, capabilities);
      this.#gateways.set(kind, gateway);
    }
    return gateway;
  }

  async close(): Promise<void> {
    const gateways = [...this.#gateways.values()];
    await Promise.all([this.#shared.session.flush(), ...gateways.map((gateway) => gateway.close())]);
  }
}
