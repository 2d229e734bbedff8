import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import net from "node:net";
import { request } from "@/lib/clients/hook/request";
import type { Call } from "@/lib/core/schema/call";
import { NotApproved, type Run } from "../run-session";
import { hostOf, isPublic, isThisMachine, portOf } from "./addresses";
import { Watch } from "./watch";

const TOOL = "network.connect";
export const MOST_DESTINATIONS = 1000;
/** Well under a session's quota of waiting calls, so that a flood leaves room for others. */
export const MOST_UNDECIDED = 32;
/** A name's addresses that are tried, so that its owner cannot multiply the requests to the server. */
const MOST_ADDRESSES = 16;

export type Resolver = (name: string) => Promise<LookupAddress[]>;

/** The destination was allowed, but did not answer. */
export class Unreachable extends Error {}

/** The only way out of the sandbox: a connection that the gate has allowed, and that a kill switch cuts. */
export class Destinations {
  readonly #answers = new Map<string, Promise<Call>>();
  readonly #reported = new WeakSet<Call>();
  readonly #watch: Watch;
  #undecided = 0;

  constructor(
    private readonly run: Run,
    private readonly resolve: Resolver = (name) => lookup(name, { all: true }),
  ) {
    this.#watch = new Watch(run, TOOL);
  }

  /** `cut` is aborted when the connection must end. `left` says that the client no longer waits for it. */
  async connect(url: URL, left: AbortSignal): Promise<{ socket: net.Socket; cut: AbortSignal }> {
    this.#refuseOwnServer(url, net.isIP(hostOf(url)) ? [hostOf(url)] : []);
    // A client that retries under a kill switch must not fill the audit log.
    if (this.#watch.isStopped) await this.#watch.standing();
    const call = await this.#answerFor(url.origin);
    try {
      const cut = await this.#watch.standing();
      const socket = await dial(url, await this.#addressesOf(url), AbortSignal.any([cut, left]));
      this.#report(call, true, `Connected to ${socket.remoteAddress}.`);
      return { socket, cut };
    } catch (error) {
      this.#report(call, false, (error as Error).message);
      throw error;
    }
  }

  /** A call's outcome is that of its first connection. */
  #report(call: Call, ok: boolean, summary: string): void {
    if (!this.#reported.has(call)) this.run.report(call, { ok, summary });
    this.#reported.add(call);
  }

  #answerFor(url: string): Promise<Call> {
    const known = this.#answers.get(url);
    if (known) return known;
    if (this.#answers.size >= MOST_DESTINATIONS) {
      throw new Error(`A run may ask for ${MOST_DESTINATIONS} destinations.`);
    }
    if (this.#undecided >= MOST_UNDECIDED) {
      throw new Error(`${MOST_UNDECIDED} other destinations still wait for a decision.`);
    }
    const answer = this.#ask(url);
    this.#answers.set(url, answer);
    return answer;
  }

  async #ask(url: string): Promise<Call> {
    this.#undecided++;
    try {
      return await this.run.call(TOOL, { url });
    } catch (error) {
      const call = error instanceof NotApproved ? error.call : undefined;
      const isKilled = call?.decision === "DENY_KILL_SWITCH";
      if (isKilled) this.#watch.isStopped = true;
      // An outage, a kill switch or an expiry is no answer, so the next connection asks again.
      if (isKilled || call?.status !== "denied") this.#answers.delete(url);
      throw error;
    } finally {
      this.#undecided--;
    }
  }

  /** Called only after the decision, since a look-up would itself carry the name out. */
  async #addressesOf(url: URL): Promise<LookupAddress[]> {
    const host = hostOf(url);
    const family = net.isIP(host);
    if (family) return [{ address: host, family }];
    const resolved = await this.resolve(host).catch((error) => {
      throw new Unreachable(`Its name did not resolve (${error.code}).`);
    });
    const found = resolved.slice(0, MOST_ADDRESSES);
    const addresses = found.map(({ address }) => address);
    this.#refuseOwnServer(url, addresses);
    const allowed = await Promise.all(addresses.map((one) => isPublic(one) || this.#isListed(url, one)));
    if (allowed.includes(true)) return found.filter((_, index) => allowed[index]);
    throw new Error(
      `It resolves to ${addresses.join(", ")}, which is not public. To allow that, list ${originAt(url, addresses[0] ?? "")} or its range.`,
    );
  }

  async #isListed(url: URL, address: string): Promise<boolean> {
    const query = new URLSearchParams({ tool: TOOL, url: originAt(url, address) });
    const { listed } = await this.run.inSession((id) =>
      request<{ listed: boolean }>(this.run.login, `GET /sessions/${id}/listed?${query}`),
    );
    return listed === true;
  }

  /** The command has no key, but it could try passwords or the page that makes the first admin. */
  #refuseOwnServer(url: URL, addresses: string[]): void {
    const server = new URL(this.run.login.url);
    if (portOf(url) !== portOf(server)) return;
    const host = hostOf(server);
    const isHere = host === "localhost" || (net.isIP(host) > 0 && isThisMachine(host));
    const names = [hostOf(url).replace(/\.$/, ""), ...addresses];
    if (names.includes(host) || (isHere && addresses.some(isThisMachine))) {
      throw new Error("Countersign's own server is closed to the sandbox.");
    }
  }
}

function originAt({ protocol, port }: URL, address: string): string {
  return `${protocol}//${net.isIPv6(address) ? `[${address}]` : address}${port && `:${port}`}`;
}

/** Dials the addresses that were checked, so that a second look-up cannot give others. */
async function dial(url: URL, addresses: LookupAddress[], signal: AbortSignal): Promise<net.Socket> {
  signal.throwIfAborted();
  const socket = net.connect({
    host: hostOf(url),
    port: portOf(url),
    allowHalfOpen: true,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, found) => process.nextTick(found, null, addresses),
  });
  try {
    await once(socket, "connect", { signal });
    signal.throwIfAborted();
    return socket;
  } catch (error) {
    socket.destroy();
    signal.throwIfAborted();
    throw new Unreachable(`It did not answer (${(error as NodeJS.ErrnoException).code}).`);
  }
}
