import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { fullPath } from "@/lib/server/api/endpoint";
import { ENDPOINTS } from "@/lib/server/api/endpoints";
import { Client, ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

// Written out by hand, so that widening an endpoint's audience takes two changes.
const ACCESS = {
  anyone: [
    "GET /api/health",
    "GET /.well-known/jwks.json",
    "GET /openapi.json",
    "POST /setup",
    "POST /passkeys/sign-in",
    "POST /invitations/accept",
    "GET /audit/keys",
  ],
  app: [
    "POST /sessions",
    "POST /sessions/{id}/turns",
    "POST /threads/calls",
    "POST /threads/history",
    "POST /threads/reports",
    "POST /calls/{id}/start",
    "GET /sessions/{id}/provenance",
    "GET /sessions/{id}/standing",
    "GET /sessions/{id}/listed",
    "GET /keys/self",
  ],
  "app token": ["POST /sessions/{id}/provenance", "POST /sessions/{id}/calls", "DELETE /calls/{id}"],
  "app executor": ["POST /confirmations/redeem", "POST /calls/{id}/outcome", "POST /outcomes"],
  "app admin adminKey": ["DELETE /sessions/{id}"],
  "app admin reviewer requester auditor": ["GET /calls"],
  "app token admin reviewer requester auditor": ["GET /calls/{id}"],
  "admin reviewer requester auditor": [
    "GET /calls/counts",
    "GET /calls/names",
    "GET /calls/{id}/review",
    "GET /calls/{id}/context",
    "GET /calls/{id}/queue",
    "GET /grants",
    "GET /sessions",
    "GET /sessions/{id}",
    "GET /sessions/{id}/timeline",
    "GET /events",
    "GET /me",
    "DELETE /me/sign-in",
    "POST /me/password",
    "GET /me/passkeys",
    "POST /me/passkeys",
    "POST /me/passkeys/challenge",
    "POST /me/passkeys/options",
    "POST /passkeys/{id}/removal",
  ],
  "admin reviewer requester": [
    "POST /calls/{id}/decision",
    "POST /calls/{id}/challenge",
    "DELETE /calls/{id}/approval",
    "POST /calls/{id}/take",
    "DELETE /calls/{id}/take",
    "GET /calls/{id}/pass",
    "POST /calls/{id}/pass",
    "PUT /calls/{id}/viewer",
    "DELETE /calls/{id}/viewer",
    "POST /denials",
  ],
  "admin adminKey reviewer requester": ["PUT /kill-switch", "DELETE /grants/{id}"],
  "admin adminKey reviewer requester auditor": [
    "GET /observing",
    "GET /kill-switch",
    "GET /kill-switch/reach",
  ],
  "admin adminKey auditor": [
    "GET /stats",
    "GET /retention",
    "GET /audit",
    "GET /audit/export",
    "GET /audit/chain",
    "GET /audit/status",
    "GET /audit/names",
  ],
  "adminKey monitor": ["GET /metrics"],
  "admin adminKey": [
    "GET /policy",
    "PUT /policy",
    "GET /policy/starters",
    "GET /policy/suggestions",
    "POST /policy/suggestions",
    "POST /policy/check",
    "GET /policy/versions",
    "GET /policy/versions/{version}",
    "POST /policy/preview",
    "POST /policy/fields",
    "POST /policy/explain",
    "GET /policy/egress",
    "POST /policy/egress",
    "PATCH /policy/egress",
    "PUT /policy/egress/entries/{entry}",
    "DELETE /policy/egress/entries/{entry}",
    "POST /policy/egress/check",
    "GET /policy/egress/unlisted",
    "POST /policy/egress/import",
    "GET /policy/egress/export",
    "POST /policy/egress/not-destinations",
    "GET /data-protection/totals",
    "POST /data-protection/try",
    "PUT /retention",
    "GET /restore",
    "GET /keys",
    "POST /keys",
    "DELETE /keys/{id}",
    "POST /keys/{id}/rotate",
    "GET /notifications",
    "GET /notifications/deliveries",
    "POST /notifications/deliveries/retry",
    "PUT /notifications/slack",
    "DELETE /notifications/slack",
    "POST /notifications/slack/test",
    "POST /notifications/webhooks",
    "PATCH /notifications/webhooks/{id}",
    "DELETE /notifications/webhooks/{id}",
    "POST /notifications/webhooks/{id}/test",
    "GET /signing-keys",
    "POST /signing-keys/rotate",
  ],
  admin: [
    "POST /keys/{id}/keep",
    "GET /users",
    "POST /users",
    "PATCH /users/{id}",
    "POST /users/{id}/invitation",
    "GET /groups",
    "GET /passkeys",
    "POST /passkeys/{id}/confirmation",
  ],
};

const { server, world } = await serveWorld();
const revokedKey = await world.newKey({ kind: "admin" });
await ok(server.admin.delete(`/keys/${revokedKey.id}`));
const disabledAdmin = await server.addPerson({ role: "admin" });
await ok(server.admin.send("PATCH", `/users/${disabledAdmin.person.id}`, { disabled: true }));

const VALID = {
  app: world.app,
  token: (await world.openSession()).agent,
  executor: world.executor,
  adminKey: await world.newKey({ kind: "admin" }),
  monitor: await world.newKey({ kind: "monitor" }),
  admin: server.admin,
  reviewer: await server.addPerson({ role: "reviewer" }),
  requester: await server.addPerson({ role: "requester" }),
  auditor: await server.addPerson({ role: "auditor" }),
};
const INVALID = {
  nobody: new Client(server.url),
  madeUp: Client.bearer(server.url, "cs_admin_x"),
  revokedKey,
  disabledAdmin,
};

const rows = Object.entries(ACCESS).flatMap(([who, routes]) =>
  routes.map((route) => [route, who.split(" ")] as const),
);
const byRoute = new Map(ENDPOINTS.map((endpoint) => [`${endpoint.method} ${endpoint.path}`, endpoint]));

test("the table names every endpoint once", () => {
  expect(rows.map(([route]) => route).sort()).toEqual([...byRoute.keys()].sort());
});

test.each(rows)("%s is for %s", async (route, who) => {
  const endpoint = byRoute.get(route);
  // An unknown id and a broken body: whoever is let in meets the next refusal, and nothing changes.
  async function door(headers: Record<string, string>) {
    const url = server.url + fullPath(endpoint).replace(/\{\w+\}/g, randomUUID());
    const response = await fetch(url, { method: endpoint.method, headers, body: endpoint.body && "{" });
    await response.body?.cancel();
    expect(response.status).toBeLessThan(500);
    return response.status === 401 || response.status === 403 ? response.status : "in";
  }
  const isOpen = who.includes("anyone");
  for (const [name, client] of Object.entries(VALID)) {
    const signsOut = route === "DELETE /me/sign-in" && "person" in client;
    const { headers } = signsOut ? await server.signedIn(client.person.email) : client;
    expect(await door(headers), name).toBe(isOpen || who.includes(name) ? "in" : 403);
  }
  for (const [name, { headers }] of Object.entries(INVALID))
    expect(await door(headers), name).toBe(isOpen ? "in" : 401);
  if (!isOpen && endpoint.method !== "GET") {
    expect(await door({ ...server.admin.headers, origin: "https://other.test" }), "another origin").toBe(403);
  }
});
