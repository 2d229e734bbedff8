import { Retention, SetRetention } from "@/lib/core/schema/retention";
import { currentRetention, setRetention } from "@/lib/server/retention/period";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const retentionEndpoints: Endpoint[] = [
  endpoint({
    name: "getRetention",
    method: "GET",
    path: "/retention",
    summary: "How long the content of finished sessions is kept",
    who: [...ADMINS, "auditor"],
    answer: Retention,
    handle: ({ runtime }) => currentRetention(runtime),
  }),
  endpoint({
    name: "setRetention",
    method: "PUT",
    path: "/retention",
    summary: "Set how long the content of finished sessions is kept. What is older is erased for good",
    who: ADMINS,
    body: SetRetention,
    answer: Retention,
    handle: ({ runtime, actor, body }) => setRetention(runtime, actor, body),
  }),
];
