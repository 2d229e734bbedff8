import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { encode } from "next-auth/jwt";
import { ANONYMOUS } from "@/lib/server/actors/actor";
import { presentPerson } from "@/lib/server/actors/standing";
import { createNodeApi } from "@/lib/server/api/node-adapter";
import { cookieName, cookieSecret } from "@/lib/server/auth/person-from-cookies";
import { recordSignIn } from "@/lib/server/auth/sign-in";
import { readSettings } from "@/lib/server/config/settings";
import { startRuntime } from "@/lib/server/start/start-runtime";
import { commit } from "@/lib/server/store/commit";
import { Client, ok } from "./client";
import { freshStorage, type Storage } from "./database";

export const ADMIN = { email: "admin@example.com", password: "a long test password" };
export const ON_POSTGRES = Boolean(process.env.TEST_DATABASE_URL);

export async function startReplica(env: Record<string, string | undefined>) {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const runtime = await startRuntime(
    readSettings({ COUNTERSIGN_URL: url, ...env } as unknown as NodeJS.ProcessEnv),
  );
  const api = createNodeApi(runtime);
  http.on("request", (request, response) => api(request, response) || response.writeHead(404).end());
  const stop = async () => {
    runtime.drain();
    http.close().closeAllConnections();
    await runtime.close();
  };
  return { url, runtime, stop };
}

/**
 * The real API and database on a free port, without Next. People get the cookie that next-auth would give
 * them; signing in itself is tested against the whole server.
 */
export async function startServer(settings: Record<string, string> = {}) {
  const storage = await freshStorage();
  const env = {
    COUNTERSIGN_DATA_DIR: storage.dataDir,
    DATABASE_URL: storage.databaseUrl,
    COUNTERSIGN_SECRET: "a secret that only the tests ever use 0123456789",
    COUNTERSIGN_ADMIN_EMAIL: ADMIN.email,
    COUNTERSIGN_ADMIN_PASSWORD: ADMIN.password,
    ...settings,
  };
  const first = await startReplica(env);
  const replicas = [first];
  const { url, runtime } = first;

  const signedIn = async (email: string) => {
    const person = presentPerson(await runtime.db.prisma.user.findUniqueOrThrow({ where: { email } }));
    const token = {
      sid: await commit(runtime, { actor: ANONYMOUS }, (step) => recordSignIn(step, person, "password")),
    };
    const cookie = `${cookieName(runtime)}=${await encode({ token, secret: cookieSecret(runtime) })}`;
    return Object.assign(Client.cookie(url, cookie, runtime.settings.url), { person });
  };
  const admin = await signedIn(ADMIN.email);

  return {
    url,
    runtime,
    admin,
    signedIn,
    async addPerson(fields: { role?: string; groups?: string[]; email?: string } = {}) {
      const person = { email: `${randomUUID()}@example.com`, name: "Reviewer", role: "reviewer", ...fields };
      await ok(admin.post("/users", person));
      return signedIn(person.email);
    },
    /** Another replica on PostgreSQL. The embedded database has only one, so there it is this server again. */
    async addReplica() {
      if (!ON_POSTGRES) return first;
      const replica = await startReplica({ ...env, COUNTERSIGN_URL: runtime.settings.url });
      replicas.push(replica);
      return replica;
    },
    /** Stops every replica, and starts one on the same storage and another port. No job runs during `meanwhile`. */
    async restart(meanwhile?: (storage: Storage) => Promise<void>) {
      await Promise.all(replicas.splice(0).map((replica) => replica.stop()));
      await meanwhile?.(storage);
      const replica = await startReplica({ ...env, COUNTERSIGN_URL: runtime.settings.url });
      replicas.push(replica);
      return replica;
    },
    async stop() {
      await Promise.all(replicas.map((replica) => replica.stop()));
      await storage.dispose();
    },
  };
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
