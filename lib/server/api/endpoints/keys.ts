import { pageOf } from "@/lib/core/schema/common";
import {
  CreatedKey,
  CreateKey,
  Key,
  OwnKey,
  RotateKey,
  RotateSigningKey,
  SigningKey,
} from "@/lib/core/schema/key";
import { createKey, keepKey, listKeys, revokeKey, rotateKey } from "@/lib/server/auth/keys";
import { listSigningKeys, rotateSigningKey } from "@/lib/server/signing/signing-keys";
import { wholePage } from "@/lib/server/store/page";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const keyEndpoints: Endpoint[] = [
  endpoint({
    method: "GET",
    path: "/keys",
    summary: "List keys",
    who: ADMINS,
    answer: pageOf(Key),
    handle: async ({ runtime }) => wholePage(await listKeys(runtime)),
  }),
  endpoint({
    method: "GET",
    path: "/keys/self",
    summary: "The agent and principal of the app key that asks",
    who: ["app_key"],
    answer: OwnKey,
    handle: async ({ actor }) => ({ agent: actor.agent, principal: actor.principal, line_id: actor.lineId }),
  }),
  endpoint({
    method: "POST",
    path: "/keys",
    summary: "Create a key, which is shown this once",
    who: ADMINS,
    body: CreateKey,
    status: 201,
    answer: CreatedKey,
    handle: ({ runtime, actor, body }) => createKey(runtime, actor, body),
  }),
  endpoint({
    method: "DELETE",
    path: "/keys/{id}",
    summary: "Revoke a key, and end the sessions that it opened, resumed or took over",
    who: ADMINS,
    answer: Key,
    openAfterRestore: true,
    handle: ({ runtime, actor, id }) => revokeKey(runtime, actor, id),
  }),
  endpoint({
    method: "POST",
    path: "/keys/{id}/rotate",
    summary: "Create a key's successor, which is shown this once. The old key stays good for the overlap",
    who: ADMINS,
    body: RotateKey,
    status: 201,
    answer: CreatedKey,
    handle: ({ runtime, actor, id, body }) => rotateKey(runtime, actor, { id, ...body }),
  }),
  endpoint({
    method: "POST",
    path: "/keys/{id}/keep",
    summary: "Become a key's owner, and end its suspension",
    who: ["admin"],
    answer: Key,
    handle: ({ runtime, actor, id }) => keepKey(runtime, actor, id),
  }),
  endpoint({
    method: "GET",
    path: "/signing-keys",
    summary: "The key that signs confirmations, and earlier ones that still verify",
    who: ADMINS,
    answer: pageOf(SigningKey),
    handle: async ({ runtime }) => wholePage(await listSigningKeys(runtime)),
  }),
  endpoint({
    method: "POST",
    path: "/signing-keys/rotate",
    summary: "Sign confirmations with a new key",
    who: ADMINS,
    body: RotateSigningKey,
    status: 201,
    answer: SigningKey,
    handle: ({ runtime, actor, body }) => rotateSigningKey(runtime, actor, body),
  }),
];
