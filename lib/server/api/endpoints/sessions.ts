import { pageOf } from "@/lib/core/schema/common";
import { AddParts, PartIds, PartsAdded } from "@/lib/core/schema/part";
import {
  ListedSession,
  OpenedSession,
  OpenedTurn,
  OpenSession,
  OpenTurn,
  SessionsQuery,
} from "@/lib/core/schema/session";
import { TimelineEntry, TimelineQuery } from "@/lib/core/schema/timeline";
import { endSession } from "@/lib/server/calls/end-session";
import { followPrincipal } from "@/lib/server/calls/follow-requirements";
import { listSessions, readSession } from "@/lib/server/calls/list-sessions";
import { sessionTimeline } from "@/lib/server/calls/timeline";
import { addParts } from "@/lib/server/sessions/add-parts";
import { listPartIds } from "@/lib/server/sessions/list-part-ids";
import { openSession } from "@/lib/server/sessions/open-session";
import { openTurn } from "@/lib/server/sessions/open-turn";
import { ADMINS, type Endpoint, endpoint, PEOPLE, SESSION_HOLDERS } from "../endpoint";

export const sessionEndpoints: Endpoint[] = [
  endpoint({
    name: "listSessions",
    method: "GET",
    path: "/sessions",
    summary: "List sessions, newest first",
    who: PEOPLE,
    query: SessionsQuery,
    answer: pageOf(ListedSession),
    handle: ({ runtime, actor, query }) => listSessions(runtime, actor, query),
  }),
  endpoint({
    name: "getSession",
    method: "GET",
    path: "/sessions/{id}",
    summary: "Read a session",
    who: PEOPLE,
    answer: ListedSession,
    handle: ({ runtime, actor, id }) => readSession(runtime, actor, id),
  }),
  endpoint({
    name: "getTimeline",
    method: "GET",
    path: "/sessions/{id}/timeline",
    summary: "List a session's turns, sources, calls and hand-offs, oldest first",
    who: PEOPLE,
    query: TimelineQuery,
    answer: pageOf(TimelineEntry),
    handle: ({ runtime, actor, id, query }) => sessionTimeline(runtime, actor, id, query),
  }),
  endpoint({
    name: "openSession",
    method: "POST",
    path: "/sessions",
    summary: "Open a session, or resume the one with this external_id (200)",
    who: ["app_key"],
    body: OpenSession,
    status: 201,
    answer: OpenedSession,
    checkedAtCommit: true,
    async handle({ runtime, actor, body, reply }) {
      const { session, resumed, readdressed } = await openSession(runtime, actor, body);
      if (readdressed) await followPrincipal(runtime, readdressed);
      if (resumed) reply.status = 200;
      return session;
    },
  }),
  endpoint({
    name: "openTurn",
    method: "POST",
    path: "/sessions/{id}/turns",
    summary: "Start a turn with a new intent, and renew the session's lifetime",
    who: ["app_key"],
    body: OpenTurn,
    status: 201,
    answer: OpenedTurn,
    checkedAtCommit: true,
    handle: ({ runtime, actor, id, body }) => openTurn(runtime, actor, id, body),
  }),
  endpoint({
    name: "addParts",
    method: "POST",
    path: "/sessions/{id}/provenance",
    summary: "Add parts of the agent's context",
    who: SESSION_HOLDERS,
    body: AddParts,
    status: 201,
    answer: PartsAdded,
    checkedAtCommit: true,
    handle: async ({ runtime, actor, id, body }) => ({
      added: await addParts(runtime, actor, { sessionId: id, parts: body.parts }),
    }),
  }),
  endpoint({
    name: "listPartIds",
    method: "GET",
    path: "/sessions/{id}/provenance",
    summary: "List the ids of the parts that the application has stored",
    who: ["app_key"],
    answer: PartIds,
    handle: async ({ runtime, actor, id }) => ({ ids: await listPartIds(runtime, actor, id) }),
  }),
  endpoint({
    name: "endSession",
    method: "DELETE",
    path: "/sessions/{id}",
    summary: "End a session and its children, and cancel their open calls",
    who: ["app_key", ...ADMINS],
    status: 204,
    handle: ({ runtime, actor, id }) => endSession(runtime, actor, id),
  }),
];
