import { namesTool } from "@/lib/core/policy/tool-patterns";
import type { Person } from "@/lib/core/schema/person";
import type { ApiKey } from "@/lib/server/db/generated/client";

export interface AppActor {
  type: "app_key";
  id: string;
  name: string;
  /** Shared by a key and its successors. */
  lineId: string;
  agent: string;
  /** Null if it may act for any. */
  principal: string | null;
}

export interface ExecutorActor {
  type: "executor_key";
  id: string;
  name: string;
  lineId: string;
  tools: string[];
}

export interface AdminKeyActor {
  type: "admin_key";
  id: string;
  name: string;
}

export interface MonitorActor {
  type: "monitor_key";
  id: string;
  name: string;
}

/** The agent itself; `id` is its session's. */
export interface TokenActor {
  type: "session_token";
  id: string;
  /** The app key that was given the token. */
  keyId: string;
}

export interface PersonActor extends Person {
  type: "person";
  /** The sign-in that their cookie names. */
  signInId?: string;
}

export interface Nobody {
  type: "system" | "anonymous";
  id: null;
}

export type KeyActor = AppActor | ExecutorActor | AdminKeyActor | MonitorActor;
export type AdminActor = AdminKeyActor | PersonActor;
export type Actor = KeyActor | TokenActor | PersonActor | Nobody;

export const SYSTEM: Nobody = { type: "system", id: null };
export const ANONYMOUS: Nobody = { type: "anonymous", id: null };

export function isKey(actor: Actor): actor is KeyActor {
  return actor.type.endsWith("_key");
}

export function lineOf(key: Pick<ApiKey, "id" | "firstId">): string {
  return key.firstId ?? key.id;
}

export function keyActor(key: ApiKey): KeyActor {
  const { id, name, agent, principal } = key;
  const lineId = lineOf(key);
  if (key.kind === "admin") return { type: "admin_key", id, name };
  if (key.kind === "monitor") return { type: "monitor_key", id, name };
  if (key.kind === "app" && agent !== null) return { type: "app_key", id, name, lineId, agent, principal };
  return { type: "executor_key", id, name, lineId, tools: key.tools };
}

/** How an author is shown beside a policy version or a kill switch. */
export function displayName(actor: AdminActor): string {
  return actor.type === "person" ? actor.email : `key “${actor.name}”`;
}

export function actsFor(actor: AppActor, principalId: string): boolean {
  return actor.principal === null || actor.principal === principalId;
}

interface Owned {
  agent: string;
  principalId: string;
}

function owns(actor: AppActor, { agent, principalId }: Owned): boolean {
  return actor.agent === agent && actsFor(actor, principalId);
}

/** Whether a call is this key's to redeem and report on. */
export function canRun(actor: AppActor | ExecutorActor, call: Owned & { tool: string }): boolean {
  return actor.type === "app_key" ? owns(actor, call) : namesTool(actor.tools, call.tool);
}

/** Whether a session, and so each of its calls, is this actor's to see. People see all of them. */
export function canSee(actor: Actor, session: Owned & { id: string }): boolean {
  if (actor.type === "session_token") return actor.id === session.id;
  if (actor.type === "app_key") return owns(actor, session);
  return actor.type === "person" || actor.type === "admin_key";
}
