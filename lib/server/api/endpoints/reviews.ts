import { Call, CallContext, Decide, DeniedCalls, DenyCalls, Review } from "@/lib/core/schema/call";
import { PasskeyOptions } from "@/lib/core/schema/passkey";
import { challengeFor, decideCall, denyCalls } from "@/lib/server/calls/decide-call";
import { presentWithTrace } from "@/lib/server/calls/present";
import { callContext, reviewCall } from "@/lib/server/calls/review";
import { DECIDERS, type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const reviewEndpoints: Endpoint[] = [
  endpoint({
    name: "getReview",
    method: "GET",
    path: "/calls/{id}/review",
    summary: "A call with its destinations, the approvals that it needs and the votes so far",
    who: PEOPLE,
    answer: Review,
    handle: ({ runtime, actor, id }) => reviewCall(runtime, actor, id),
  }),
  endpoint({
    name: "getCallContext",
    method: "GET",
    path: "/calls/{id}/context",
    summary: "The principal, intents and sources that the session held at submit",
    who: PEOPLE,
    answer: CallContext,
    handle: ({ runtime, actor, id }) => callContext(runtime, actor, id),
  }),
  endpoint({
    name: "decideCall",
    method: "POST",
    path: "/calls/{id}/decision",
    summary: "Approve or deny the arguments with this digest",
    who: DECIDERS,
    body: Decide,
    answer: Call,
    handle: async ({ runtime, actor, id, body }) =>
      presentWithTrace(runtime, actor, await decideCall(runtime, actor, id, body)),
  }),
  endpoint({
    name: "createApprovalChallenge",
    method: "POST",
    path: "/calls/{id}/challenge",
    summary: "What your passkey must sign for this approval",
    who: DECIDERS,
    body: Decide,
    answer: PasskeyOptions,
    handle: ({ runtime, actor, id, body }) => challengeFor(runtime, actor, id, body),
  }),
  endpoint({
    name: "denyCalls",
    method: "POST",
    path: "/denials",
    summary: "Deny several calls",
    who: DECIDERS,
    body: DenyCalls,
    answer: DeniedCalls,
    handle: ({ runtime, actor, body }) => denyCalls(runtime, actor, body),
  }),
];
