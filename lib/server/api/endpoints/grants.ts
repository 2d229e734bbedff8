import { pageOf } from "@/lib/core/schema/common";
import { Grant, GrantsQuery } from "@/lib/core/schema/grant";
import { listGrants, revokeGrant } from "@/lib/server/calls/grants";
import { DECIDERS, type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const grantEndpoints: Endpoint[] = [
  endpoint({
    name: "listGrants",
    method: "GET",
    path: "/grants",
    summary: "List remembered approvals, newest first",
    who: PEOPLE,
    query: GrantsQuery,
    answer: pageOf(Grant),
    handle: ({ runtime, actor, query }) => listGrants(runtime, actor, query),
  }),
  endpoint({
    name: "revokeGrant",
    method: "DELETE",
    path: "/grants/{id}",
    summary: "Revoke a remembered approval, and cancel the calls that it allowed and that have not run",
    who: ["admin_key", ...DECIDERS],
    answer: Grant,
    handle: ({ runtime, actor, id }) => revokeGrant(runtime, actor, id),
  }),
];
