import { z } from "zod";
import { type Endpoint, endpoint } from "../endpoint";
import { openApiDocument } from "../openapi";
import { auditEndpoints } from "./audit";
import { callEndpoints } from "./calls";
import { confirmationEndpoints } from "./confirmations";
import { dataProtectionEndpoints } from "./data-protection";
import { egressEndpoints } from "./egress";
import { grantEndpoints } from "./grants";
import { keyEndpoints } from "./keys";
import { killSwitchEndpoints } from "./kill-switch";
import { notificationEndpoints } from "./notifications";
import { passkeyEndpoints } from "./passkeys";
import { peopleEndpoints } from "./people";
import { policyEndpoints } from "./policy";
import { queueEndpoints } from "./queue";
import { retentionEndpoints } from "./retention";
import { reviewEndpoints } from "./reviews";
import { sessionEndpoints } from "./sessions";
import { standingEndpoints } from "./standing";
import { statsEndpoints } from "./stats";
import { statusEndpoints } from "./status";
import { threadEndpoints } from "./threads";

export const ENDPOINTS: readonly Endpoint[] = [
  ...sessionEndpoints,
  ...threadEndpoints,
  ...standingEndpoints,
  ...callEndpoints,
  ...reviewEndpoints,
  ...queueEndpoints,
  ...grantEndpoints,
  ...confirmationEndpoints,
  ...policyEndpoints,
  ...egressEndpoints,
  ...dataProtectionEndpoints,
  ...killSwitchEndpoints,
  ...keyEndpoints,
  ...retentionEndpoints,
  ...peopleEndpoints,
  ...passkeyEndpoints,
  ...notificationEndpoints,
  ...auditEndpoints,
  ...statsEndpoints,
  ...statusEndpoints,
  endpoint({
    name: "getOpenApiDocument",
    method: "GET",
    path: "/openapi.json",
    summary: "This document",
    who: ["anyone"],
    answer: z.record(z.string(), z.unknown()),
    handle: ({ runtime }) => openApiDocument(ENDPOINTS, runtime.settings.url),
  }),
];
