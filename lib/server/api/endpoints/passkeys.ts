import { pageOf } from "@/lib/core/schema/common";
import {
  AddPasskey,
  OwnPasskeys,
  Passkey,
  PasskeyChange,
  PasskeyOptions,
  Shown,
} from "@/lib/core/schema/passkey";
import { addPasskey, askToCreate } from "@/lib/server/auth/add-passkey";
import { askToChange } from "@/lib/server/auth/passkey-checks";
import { confirmPasskey, listPasskeys, ownPasskeys, removePasskey } from "@/lib/server/auth/passkeys";
import { askForAssertion } from "@/lib/server/passkeys/assertions";
import { wholePage } from "@/lib/server/store/page";
import { type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const passkeyEndpoints: Endpoint[] = [
  endpoint({
    name: "startPasskeySignIn",
    method: "POST",
    path: "/passkeys/sign-in",
    summary: "A challenge for signing in with a passkey",
    who: ["anyone"],
    answer: PasskeyOptions,
    handle: ({ runtime }) => askForAssertion(runtime, { purpose: "sign_in" }),
  }),
  endpoint({
    name: "listOwnPasskeys",
    method: "GET",
    path: "/me/passkeys",
    summary: "Your passkeys, what changing them takes, and the new ones that you are told of",
    who: PEOPLE,
    answer: OwnPasskeys,
    handle: ({ runtime, actor }) => ownPasskeys(runtime, actor),
  }),
  endpoint({
    name: "createPasskeyChallenge",
    method: "POST",
    path: "/me/passkeys/challenge",
    summary: "A challenge for a passkey that you have, to add, confirm or remove one",
    who: PEOPLE,
    body: PasskeyChange,
    answer: PasskeyOptions,
    handle: ({ runtime, actor, body }) => askToChange(runtime, actor, body),
  }),
  endpoint({
    name: "startPasskeyEnrolment",
    method: "POST",
    path: "/me/passkeys/options",
    summary: "Show an assertion, or your password if you have no passkey, and get the options for making one",
    who: PEOPLE,
    body: Shown,
    answer: PasskeyOptions,
    handle: ({ runtime, actor, body }) => askToCreate(runtime, actor, body),
  }),
  endpoint({
    name: "addPasskey",
    method: "POST",
    path: "/me/passkeys",
    summary: "Add the passkey that the browser made from those options",
    who: PEOPLE,
    body: AddPasskey,
    status: 201,
    answer: Passkey,
    handle: ({ runtime, actor, body }) => addPasskey(runtime, actor, body),
  }),
  endpoint({
    name: "listPasskeys",
    method: "GET",
    path: "/passkeys",
    summary: "List everyone's passkeys",
    who: ["admin"],
    answer: pageOf(Passkey),
    handle: async ({ runtime }) => wholePage(await listPasskeys(runtime)),
  }),
  endpoint({
    name: "confirmPasskey",
    method: "POST",
    path: "/passkeys/{id}/confirmation",
    summary: "Let a new or restored passkey approve calls",
    who: ["admin"],
    body: Shown,
    status: 204,
    handle: ({ runtime, actor, id, body }) => confirmPasskey(runtime, actor, id, body),
  }),
  endpoint({
    name: "removePasskey",
    method: "POST",
    path: "/passkeys/{id}/removal",
    summary: "Remove a passkey: your own with an assertion, or anyone else's as an admin",
    who: PEOPLE,
    body: Shown,
    status: 204,
    handle: ({ runtime, actor, id, body }) => removePasskey(runtime, actor, id, body),
  }),
];
