import { createKey, listKeys, revokeKey } from "@/lib/auth/keys";
import { pageOf } from "@/lib/schema/common";
import { CreatedKey, CreateKey, Key } from "@/lib/schema/key";
import { wholePage } from "@/lib/store/page";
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
    summary: "Revoke a key, and end the sessions that it opened or resumed",
    who: ADMINS,
    answer: Key,
    handle: ({ runtime, actor, id }) => revokeKey(runtime, actor, id),
  }),
];
