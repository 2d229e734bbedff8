import { z } from "zod";
import {
  Call,
  CallCounts,
  CallNames,
  CallsPage,
  CallsQuery,
  SubmitCall,
  SubmittedCall,
} from "@/lib/core/schema/call";
import { callNames } from "@/lib/server/calls/call-names";
import { countCalls, listCalls } from "@/lib/server/calls/list-calls";
import { shownCall } from "@/lib/server/calls/masking";
import { presentCall, presentWithTrace } from "@/lib/server/calls/present";
import { withQueueStates } from "@/lib/server/calls/queue-state";
import { submitCall } from "@/lib/server/calls/submit-call";
import { waitForCall } from "@/lib/server/calls/wait-for-call";
import { withdrawCall } from "@/lib/server/calls/withdraw-call";
import { type Endpoint, endpoint, PEOPLE, SESSION_HOLDERS } from "../endpoint";
import { laneOfWait, Wait } from "../long-poll";
import { IDEMPOTENCY_HEADER, idempotencyKey } from "../read-request";

export const callEndpoints: Endpoint[] = [
  endpoint({
    name: "submitCall",
    method: "POST",
    path: "/sessions/{id}/calls",
    summary: "Submit a tool call to the gate. A denial is an answer, not an error; a replay is 200",
    who: SESSION_HOLDERS,
    headers: IDEMPOTENCY_HEADER,
    body: SubmitCall,
    status: 201,
    answer: SubmittedCall,
    checkedAtCommit: true,
    async handle({ runtime, actor, id, body, request, reply }) {
      const input = Object.assign(body, { actor, sessionId: id, idempotencyKey: idempotencyKey(request) });
      const { call, replayed, redemption } = await submitCall(runtime, input);
      if (replayed) reply.status = 200;
      // The answer has what was worked out for the verdict, and waits for no more.
      const shown = await presentWithTrace(runtime, actor, call, false);
      return Object.assign(shown, { redemption });
    },
  }),
  endpoint({
    name: "listCalls",
    method: "GET",
    path: "/calls",
    summary: "List calls",
    who: ["app_key", ...PEOPLE],
    query: CallsQuery,
    answer: CallsPage,
    async handle({ runtime, actor, query }) {
      const page = await listCalls(runtime, actor, query);
      return actor.type === "person" ? withQueueStates(runtime, actor, page) : page;
    },
  }),
  endpoint({
    name: "countCalls",
    method: "GET",
    path: "/calls/counts",
    summary: "Count the waiting calls that match the list's filters, and those of them that need you",
    who: PEOPLE,
    query: CallsQuery,
    answer: CallCounts,
    handle: ({ runtime, actor, query }) => countCalls(runtime, actor, query),
  }),
  endpoint({
    name: "listCallNames",
    method: "GET",
    path: "/calls/names",
    summary: "The agents and tools of all the calls that you may read",
    who: PEOPLE,
    answer: CallNames,
    handle: ({ runtime, actor }) => callNames(runtime, actor),
  }),
  endpoint({
    name: "getCall",
    method: "GET",
    path: "/calls/{id}",
    summary: "Read a call; with `wait`, answer the moment it stops being pending",
    who: [...SESSION_HOLDERS, ...PEOPLE],
    query: z.object({ wait: Wait }),
    answer: Call,
    lane: laneOfWait,
    async handle({ runtime, actor, id, query, request }) {
      const call = await waitForCall(runtime, actor, { id, seconds: query.wait, signal: request.signal() });
      return presentWithTrace(runtime, actor, call);
    },
  }),
  endpoint({
    name: "withdrawCall",
    method: "DELETE",
    path: "/calls/{id}",
    summary: "Withdraw a call that is not yet redeemed",
    who: SESSION_HOLDERS,
    answer: Call,
    handle: async ({ runtime, actor, id }) =>
      presentCall(runtime, actor, await shownCall(runtime, await withdrawCall(runtime, actor, id))),
  }),
];
