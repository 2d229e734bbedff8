import { createLocalJWKSet } from "jose";
import { expect, vi } from "vitest";
import { verifyChain } from "@/lib/core/audit/verify-chain";
import { sealEvents } from "@/lib/server/audit/seal-events";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Client, ok } from "./client";

export async function expectIntactChain(
  { admin, runtime }: { admin: Client; runtime: Runtime },
  lastAction: string,
) {
  await vi.waitFor(async () => {
    await sealEvents(runtime);
    const chain: string = await ok(admin.get("/audit/chain"));
    expect(chain).toContain(lastAction);
    const report = await verifyChain(
      chain.split("\n"),
      createLocalJWKSet(await ok(admin.get("/audit/keys"))),
    );
    expect(report.findings).toEqual([]);
  }, 10_000);
}
