import type { Key } from "@/lib/schema/key";
import type { Person } from "@/lib/schema/person";

export interface AppActor {
  type: "app_key";
  id: string;
  name: string;
  agent: string;
}

export interface ExecutorActor {
  type: "executor_key";
  id: string;
  name: string;
  tools: string[];
}

export interface AdminKeyActor {
  type: "admin_key";
  id: string;
  name: string;
}

/** The agent itself; `id` is its session's. */
export interface TokenActor {
  type: "session_token";
  id: string;
}

export interface PersonActor extends Person {
  type: "person";
}

export interface Nobody {
  type: "system" | "anonymous";
  id: null;
}

export type KeyActor = AppActor | ExecutorActor | AdminKeyActor;
export type AdminActor = AdminKeyActor | PersonActor;
export type Actor = KeyActor | TokenActor | PersonActor | Nobody;

export const SYSTEM: Nobody = { type: "system", id: null };
export const ANONYMOUS: Nobody = { type: "anonymous", id: null };

export function isKey(actor: Actor): actor is KeyActor {
  return actor.type === "app_key" || actor.type === "executor_key" || actor.type === "admin_key";
}

export function keyActor(key: Pick<Key, "id" | "name" | "agent" | "tools"> & { kind: string }): KeyActor {
  const { id, name } = key;
  if (key.kind === "admin") return { type: "admin_key", id, name };
  if (key.kind === "app" && key.agent !== null) return { type: "app_key", id, name, agent: key.agent };
  return { type: "executor_key", id, name, tools: key.tools };
}

/** How an author is shown beside a policy version or a kill switch. */
export function displayName(actor: AdminActor): string {
  return actor.type === "person" ? actor.email : `key “${actor.name}”`;
}

/** Whether a session, and so each of its calls, is this actor's to see. People see all of them. */
export function canSee(actor: Actor, session: { id: string; agent: string }): boolean {
  if (actor.type === "session_token") return actor.id === session.id;
  if (actor.type === "app_key") return actor.agent === session.agent;
  return actor.type === "person" || actor.type === "admin_key";
}
