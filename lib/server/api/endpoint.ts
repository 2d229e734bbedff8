import type { z } from "zod";
import type {
  Actor,
  AdminKeyActor,
  AppActor,
  ExecutorActor,
  MonitorActor,
  PersonActor,
  TokenActor,
} from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";
import type { Lane } from "./admission";
import type { ApiRequest } from "./http";

interface Audiences {
  anyone: Actor;
  app_key: AppActor;
  executor_key: ExecutorActor;
  admin_key: AdminKeyActor;
  monitor_key: MonitorActor;
  session_token: TokenActor;
  admin: PersonActor;
  reviewer: PersonActor;
  requester: PersonActor;
  auditor: PersonActor;
}

/** A kind of credential, or a person's role. */
export type Audience = keyof Audiences;

export const ADMINS = ["admin", "admin_key"] as const;
export const PEOPLE = ["admin", "reviewer", "requester", "auditor"] as const;
export const DECIDERS = ["admin", "reviewer", "requester"] as const;
export const SESSION_HOLDERS = ["app_key", "session_token"] as const;

export interface Context<Who extends Audience, Body, Query> {
  runtime: Runtime;
  actor: Audiences[Who];
  /** The path's `{id}`: a UUID in lower case. */
  id: string;
  params: Record<string, string>;
  body: Body;
  query: Query;
  request: ApiRequest;
  /** For a handler to change. */
  reply: { status: number; headers: Record<string, string> };
}

/** One description gives the route, its access check, its validation and its page of the OpenAPI document. */
export interface Endpoint<
  Who extends Audience = Audience,
  Body = unknown,
  Query = unknown,
  Answer = unknown,
> {
  /** Its `operationId`, which generated clients use as a method's name: never change it. */
  name: string;
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Under /api/v1 unless `outsidePrefix`. */
  path: string;
  outsidePrefix?: true;
  summary: string;
  who: readonly Who[];
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  acceptsYaml?: true;
  /** Request headers that the endpoint reads, with what each does. */
  headers?: Record<string, string>;
  status?: number;
  /** Without it there is no body, unless `produces` names the type of the text or stream that is returned. */
  answer?: z.ZodType<Answer>;
  produces?: string;
  /** Set only if every answer follows a commit, which checks the key again. It saves a round trip. */
  checkedAtCommit?: true;
  /** Lets in an admin key that a restore may have revived. Any GET does so too. */
  openAfterRestore?: true;
  /** How the request counts towards overload; `working` unless this says otherwise. */
  lane?(request: ApiRequest): Lane;
  handle(context: Context<Who, Body, Query>): Promise<NoInfer<Answer>> | NoInfer<Answer>;
}

export function endpoint<const Who extends Audience, Body, Query, Answer>(
  definition: Endpoint<Who, Body, Query, Answer>,
): Endpoint {
  return definition as unknown as Endpoint;
}

export const API_PREFIX = "/api/v1";

export function fullPath({ path, outsidePrefix }: Endpoint): string {
  return outsidePrefix ? path : API_PREFIX + path;
}
