import { setTimeout as sleep } from "node:timers/promises";
import type { Answer, Client } from "@/test/support/client";
import { type Exchange, isInDoubt, type Reply, type Request } from "./history";
import type { Random } from "./random";
import type { Replicas } from "./replicas";

export interface Move {
  request: Request;
  as: Client;
  send(client: Client): Promise<Answer>;
}

export type Result = Pick<Answer, "body"> & { status: number | null };

const ANSWER_LIMIT_MS = 30_000;
const RETRY_LIMIT_MS = 120_000;

/** Sends every request of the suite, and records it with its times. */
export class Wire {
  readonly exchanges: Exchange[] = [];

  constructor(
    private readonly replicas: Replicas,
    private readonly signal: AbortSignal,
  ) {}

  async attempt({ request, as, send }: Move, replica: number): Promise<Result> {
    const server = this.replicas.running.get(replica);
    const silence: Result = { status: null, body: {} };
    if (!server) return silence;
    const from = performance.now();
    const { status, body } = await Promise.race([
      send(as.at(server.url)).catch(() => silence),
      sleep(ANSWER_LIMIT_MS, silence, { ref: false }),
    ]);
    const to = performance.now();
    const { id, code, decision, redemption, version } = body;
    const reply: Reply = { id, code, decision, redemption, version, ...(id && { status: body.status }) };
    // A server's log names the cause of a 500, and goes with the process.
    if (status === 500) reply.log = server.output().slice(-2_000);
    this.exchanges.push({ ...request, replica, from, to, status, reply });
    return { status, body };
  }

  /** Repeats the request, at any replica, until its answer is certain. */
  async insist(move: Move, random: Random): Promise<Result> {
    const giveUpAt = performance.now() + RETRY_LIMIT_MS;
    while (performance.now() < giveUpAt) {
      this.signal.throwIfAborted();
      const result = await this.attempt(move, random.pick([...this.replicas.running.keys()]));
      if (!isInDoubt(result)) return result;
      await sleep(random.between(100, 400));
    }
    throw new Error(`No replica answered "${move.request.op}" in ${RETRY_LIMIT_MS / 1000} s.`);
  }
}
