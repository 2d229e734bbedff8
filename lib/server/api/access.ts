import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { AppError } from "@/lib/core/errors";
import { type Actor, ANONYMOUS } from "@/lib/server/actors/actor";
import { refuseKeyAfterRestore } from "@/lib/server/auth/after-restore";
import { authenticateBearer } from "@/lib/server/auth/authenticate";
import { personFromCookies } from "@/lib/server/auth/person-from-cookies";
import type { Runtime } from "@/lib/server/store/runtime";
import { perReplica } from "@/lib/server/store/runtime";
import type { Audience, Endpoint } from "./endpoint";
import type { ApiRequest } from "./http";
import type { Trail } from "./log-request";

export const AUDIENCE_NAMES: Record<Audience, string> = {
  anyone: "anyone",
  app_key: "an app key",
  executor_key: "an executor key",
  admin_key: "an admin key",
  monitor_key: "a monitor key",
  session_token: "a session token",
  admin: "a signed-in admin",
  reviewer: "a signed-in reviewer",
  requester: "a signed-in requester",
  auditor: "a signed-in auditor",
};

const either = new Intl.ListFormat("en", { type: "disjunction" });

export function describeAudiences(who: readonly Audience[]): string {
  return either.format(who.map((audience) => AUDIENCE_NAMES[audience]));
}

async function identify(runtime: Runtime, request: ApiRequest, endpoint: Endpoint): Promise<Actor> {
  // A bearer credential decides alone: a cookie beside it never adds a person's rights.
  const authorization = request.header("authorization");
  const credential = authorization && /^\s*Bearer\s+(\S+)\s*$/i.exec(authorization)?.[1];
  if (credential) return authenticateBearer(runtime, credential, endpoint.checkedAtCommit ?? false);

  const person = await personFromCookies(runtime, request.header("cookie"));
  if (!person)
    throw new AppError("unauthenticated", "Sign in, or send a key as `Authorization: Bearer KEY`.");
  if (endpoint.method !== "GET" && request.header("origin") !== runtime.settings.url) {
    const message = `Changes must come from ${runtime.settings.url}. Open the console there, or set COUNTERSIGN_URL.`;
    throw new AppError("bad_origin", message);
  }
  return person;
}

const limiter = perReplica(
  "rate limiter",
  ({ settings }) => new RateLimiterMemory({ points: settings.rateLimit, duration: 1 }),
);

async function limitRate(runtime: Runtime, actorId: string): Promise<void> {
  const points = runtime.settings.rateLimit;
  if (points === 0) return;
  await limiter(runtime)
    .consume(actorId)
    .catch((refusal) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      throw new AppError("rate_limited", `A key may make ${points} requests a second.`, {
        retryAfterSeconds: 1,
      });
    });
}

export async function admit(
  runtime: Runtime,
  request: ApiRequest,
  endpoint: Endpoint,
  trail: Trail,
): Promise<Actor> {
  if (endpoint.who.includes("anyone")) return ANONYMOUS;
  const actor = await identify(runtime, request, endpoint);
  trail.actor = actor;
  // People are left out, so that a low limit never stands between one of them and the kill switch.
  if (actor.type !== "person" && actor.id) await limitRate(runtime, actor.id);
  const audience = actor.type === "person" ? actor.role : actor.type;
  if (!endpoint.who.some((allowed) => allowed === audience)) {
    throw new AppError("forbidden", `This needs ${describeAudiences(endpoint.who)}.`);
  }
  if (endpoint.method !== "GET" && !endpoint.openAfterRestore) await refuseKeyAfterRestore(runtime, actor);
  return actor;
}
