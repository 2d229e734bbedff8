import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { storeLiveSessions, withSql } from "@/bench/stored-calls";
import type { Call } from "@/lib/core/schema/call";
import { Client } from "@/test/support/client";
import type { Storage } from "@/test/support/database";
import type { World } from "@/test/support/world";
import type { Request } from "./history";
import { AGENT, ROLE } from "./policy";
import type { Random } from "./random";
import type { Move, Result, Wire } from "./wire";

/** Several times what one statement ends. Only the server can write to the embedded database, so it gets fewer. */
const COPIED_SESSIONS = 2_100;
const OPENED_SESSIONS = 250;

export interface Setting {
  wire: Wire;
  world: World;
  adminKey: Client;
  storage: Storage;
  random: Random;
}

interface Key {
  id: string;
  key: string;
}

/** A session whose token and confirmation are tried after the cut. */
interface Witness {
  id: string;
  token: string;
  call: Call;
}

/** The many sessions of an app key that is about to be revoked. */
export class Crowd {
  private readonly name = randomUUID();
  private readonly witnesses: Witness[] = [];
  private doomed: Key = { id: "", key: "" };

  constructor(private readonly setting: Setting) {}

  /** Witnesses are the oldest, middle and newest sessions. After a rotation, revoking either key ends them all. */
  async gather(): Promise<void> {
    const { adminKey, storage, random } = this.setting;
    const spec = { kind: "app", name: "crowd", agent: AGENT };
    const first: Key = (await this.insist({ op: "key" }, adminKey, (admin) => admin.post("/keys", spec)))
      .body;
    const fields = { principal: { id: "crowd", roles: [ROLE] }, intent: "Read my mail." };
    const open = async (): Promise<Omit<Witness, "call">> =>
      (
        await this.insist({ op: "open" }, Client.bearer("", first.key), (app) =>
          app.post("/sessions", fields),
        )
      ).body;
    const [oldest, middle] = [await open(), await open()];
    await (storage.databaseUrl
      ? withSql(storage, (query) => storeLiveSessions(query, { session: middle.id }, COPIED_SESSIONS))
      : pMap(Array(OPENED_SESSIONS), open, { concurrency: 4 }));
    for (const session of [oldest, middle, await open()])
      this.witnesses.push({ ...session, call: (await this.submit(session)).body });

    this.doomed = first;
    if (random.chance(0.3)) return;
    const rotate: Move["send"] = (admin) => admin.post(`/keys/${first.id}/rotate`, {});
    const { status, body } = await this.insist({ op: "key" }, adminKey, rotate);
    if (status === 201 && random.chance(0.4)) this.doomed = body;
  }

  /** Resolves at the moment to kill the replica: mostly at the key's first 401, or else at some time in between. */
  async startRevoking(replica: number): Promise<void> {
    const { wire, random } = this.setting;
    let isAnswered = false;
    void wire.attempt(this.revocation(), replica).then(() => {
      isAnswered = true;
    });
    if (random.chance(0.3)) return sleep(random.between(0, 30));
    while (!isAnswered && (await wire.attempt(this.keyCheck(), replica)).status === 200);
  }

  /** The key comes first and last, so that a refusal of either kind is followed by a try of the other. */
  async tryAll(): Promise<void> {
    const { wire, world, random } = this.setting;
    await wire.insist(this.keyCheck(), random);
    await pMap(this.witnesses, async ({ call, ...session }) => {
      await this.submit(session);
      const request = { callId: call.id, key: randomUUID(), tool: call.tool, args: call.args };
      if (!call.confirmation_id) return;
      await this.insist({ op: "redeem", sessionId: session.id, ...request }, world.executor, (executor) =>
        world.redeem(call, {}, executor, { "idempotency-key": request.key }),
      );
    });
    await wire.insist(this.keyCheck(), random);
  }

  /** As an admin does whose request got no answer. */
  async revokeAgain(): Promise<void> {
    await this.setting.wire.insist(this.revocation(), this.setting.random);
  }

  private revocation(): Move {
    return {
      request: { op: "revoke", crowd: this.name, keyId: this.doomed.id },
      as: this.setting.adminKey,
      send: (admin) => admin.delete(`/keys/${this.doomed.id}`),
    };
  }

  private keyCheck(): Move {
    return {
      request: { op: "use-key", crowd: this.name },
      as: Client.bearer("", this.doomed.key),
      send: (app) => app.get("/calls?limit=1&status=pending"),
    };
  }

  private submit({ id, token }: Omit<Witness, "call">): Promise<Result> {
    const key = randomUUID();
    const body = { tool: "read_mail", args: { key } };
    return this.insist(
      { op: "submit", sessionId: id, key, redeem: false, ...body },
      Client.bearer("", token),
      (agent) => agent.post(`/sessions/${id}/calls`, body, { "idempotency-key": key }),
    );
  }

  private insist(request: Request, as: Client, send: Move["send"]): Promise<Result> {
    const { wire, random } = this.setting;
    return wire.insist({ request: { ...request, crowd: this.name }, as, send }, random);
  }
}
