import { Outcome, ReportedOutcome, ReportedOutcomes, ReportOutcomes } from "@/lib/core/schema/call";
import { Jwks, Redeem, Redemption } from "@/lib/core/schema/confirmation";
import { redeem } from "@/lib/server/calls/redeem";
import { reportOutcome, reportOutcomes } from "@/lib/server/calls/report-outcome";
import { publicKeys } from "@/lib/server/signing/signing-keys";
import { type Endpoint, endpoint } from "../endpoint";
import { IDEMPOTENCY_HEADER, idempotencyKey } from "../read-request";

export const confirmationEndpoints: Endpoint[] = [
  endpoint({
    name: "redeemConfirmation",
    method: "POST",
    path: "/confirmations/redeem",
    summary: "Spend a confirmation. Run the tool only on 200, and with the arguments in the answer",
    who: ["executor_key", "app_key"],
    headers: IDEMPOTENCY_HEADER,
    body: Redeem,
    answer: Redemption,
    checkedAtCommit: true,
    handle: ({ runtime, actor, body, request }) =>
      redeem(runtime, actor, { input: body, idempotencyKey: idempotencyKey(request) }),
  }),
  endpoint({
    name: "reportOutcome",
    method: "POST",
    path: "/calls/{id}/outcome",
    summary: "Report how a redeemed call went",
    who: ["executor_key", "app_key"],
    body: Outcome,
    answer: ReportedOutcome,
    checkedAtCommit: true,
    handle: ({ runtime, actor, id, body }) => reportOutcome(runtime, actor, { id, outcome: body }),
  }),
  endpoint({
    name: "listConfirmationKeys",
    method: "GET",
    path: "/.well-known/jwks.json",
    outsidePrefix: true,
    summary: "The public keys that sign confirmations",
    who: ["anyone"],
    answer: Jwks,
    handle: ({ runtime }) => publicKeys(runtime),
  }),
  endpoint({
    name: "reportOutcomes",
    method: "POST",
    path: "/outcomes",
    summary: "Report how several redeemed calls went",
    who: ["executor_key", "app_key"],
    body: ReportOutcomes,
    answer: ReportedOutcomes,
    checkedAtCommit: true,
    handle: ({ runtime, actor, body }) => reportOutcomes(runtime, actor, body),
  }),
];
