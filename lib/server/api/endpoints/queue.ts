import { z } from "zod";
import { Call } from "@/lib/core/schema/call";
import { Colleague, PassCall, QueueState } from "@/lib/core/schema/queue";
import { noteViewer } from "@/lib/server/calls/presence";
import { presentWithTrace } from "@/lib/server/calls/present";
import { queueStateOf } from "@/lib/server/calls/queue-state";
import { takeBackApproval } from "@/lib/server/calls/take-back";
import { listRecipients, passCall, releaseCall, takeCall } from "@/lib/server/calls/take-call";
import { DECIDERS, type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const queueEndpoints: Endpoint[] = [
  endpoint({
    name: "getQueueState",
    method: "GET",
    path: "/calls/{id}/queue",
    summary: "Who has decided a call, taken it or has it open, and whether its agent still waits",
    who: PEOPLE,
    answer: QueueState,
    handle: ({ runtime, actor, id }) => queueStateOf(runtime, actor, id),
  }),
  endpoint({
    name: "takeCall",
    method: "POST",
    path: "/calls/{id}/take",
    summary: "Take a waiting call out of the others' queues for a while. They can still decide it",
    who: DECIDERS,
    status: 204,
    handle: ({ runtime, actor, id }) => takeCall(runtime, actor, id),
  }),
  endpoint({
    name: "releaseCall",
    method: "DELETE",
    path: "/calls/{id}/take",
    summary: "Put back a call that you took or were passed",
    who: DECIDERS,
    status: 204,
    handle: ({ runtime, actor, id }) => releaseCall(runtime, actor, id),
  }),
  endpoint({
    name: "listColleagues",
    method: "GET",
    path: "/calls/{id}/pass",
    summary: "The people to whom a waiting call can be passed",
    who: DECIDERS,
    answer: z.object({ data: z.array(Colleague) }),
    handle: async ({ runtime, actor, id }) => ({ data: await listRecipients(runtime, actor, id) }),
  }),
  endpoint({
    name: "passCall",
    method: "POST",
    path: "/calls/{id}/pass",
    summary: "Pass a waiting call to someone who may decide it",
    who: DECIDERS,
    body: PassCall,
    status: 204,
    handle: ({ runtime, actor, id, body }) => passCall(runtime, actor, id, body.to.toLowerCase()),
  }),
  endpoint({
    name: "startViewing",
    method: "PUT",
    path: "/calls/{id}/viewer",
    summary: "Say that you have a waiting call open. It lapses unless it is repeated",
    who: DECIDERS,
    status: 204,
    handle: ({ runtime, actor, id }) => noteViewer(runtime, actor, id, true),
  }),
  endpoint({
    name: "stopViewing",
    method: "DELETE",
    path: "/calls/{id}/viewer",
    summary: "Say that you have closed it",
    who: DECIDERS,
    status: 204,
    handle: ({ runtime, actor, id }) => noteViewer(runtime, actor, id, false),
  }),
  endpoint({
    name: "takeBackApproval",
    method: "DELETE",
    path: "/calls/{id}/approval",
    summary: "Take back your approval of a call that is not yet redeemed. It waits again",
    who: DECIDERS,
    answer: Call,
    handle: async ({ runtime, actor, id }) =>
      presentWithTrace(runtime, actor, await takeBackApproval(runtime, actor, id)),
  }),
];
