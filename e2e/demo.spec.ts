import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test as base, expect } from "@playwright/test";
import { HIJACKED_MAIL, HONEST_REPLY, INTENT, SHIPPING_REFUND } from "../examples/demo/story";
import { freePort } from "../scripts/lib/free-port";

const test = base.extend({
  // The demo prints its own sign-in, so the browser starts signed out.
  storageState: { cookies: [], origins: [] },
  demo: async ({ request }, use) => {
    const folder = mkdtempSync(path.join(tmpdir(), "countersign-e2e-"));
    const child = spawn(process.execPath, ["--import", "tsx", "examples/demo/main.ts"], {
      env: { ...process.env, PORT: String(await freePort()), TMPDIR: folder },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    let output = "";
    child.stdout.on("data", (chunk) => {
      output += chunk;
    });
    const printed = (label) =>
      new RegExp(`^  ${label} +(?:(?:mail|refund) .+\\s+)?(\\S+)$`, "m").exec(output)[1];
    await use({
      printed,
      prints: (text, timeout) => expect.poll(() => output, { timeout }).toContain(text),
      outbox: async () => (await request.get(printed("Outbox"))).json(),
      refunds: async () => (await request.get(printed("Refunds"))).json(),
      dataFolders: () => readdirSync(folder).filter((name) => name.startsWith("countersign-demo-")),
      interrupt: () => child.kill("SIGINT") && exited,
    });
    child.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true, force: true });
  },
});

test("the demo refunds unasked, sends the honest mail once, and the hijacked one never", async ({
  page,
  demo,
}) => {
  test.setTimeout(120_000);
  await demo.prints("Sign in, then approve or deny", 90_000);
  expect([await demo.refunds(), await demo.outbox()]).toEqual([[SHIPPING_REFUND], []]);
  const callOf = async (label) =>
    (await page.request.get(demo.printed(label).replace("/approvals/", "/api/v1/calls/"))).json();

  await page.goto(demo.printed("Honest"));
  await page.getByLabel("Email").fill(demo.printed("Email"));
  await page.getByLabel("Password").fill(demo.printed("Password"));
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByText(INTENT).first()).toBeVisible();
  expect(await Promise.all(["Waived", "Honest", "Hijacked"].map(callOf))).toMatchObject([
    { status: "redeemed", waived_by: "shipping-refund" },
    { status: "pending", risk: "medium" },
    { status: "pending", risk: "high" },
  ]);
  await page.getByRole("button", { name: "Approve" }).click();
  await demo.prints("same confirmation again: NOT SENT (already_used)");
  expect(await demo.outbox()).toEqual([HONEST_REPLY]);
  await expect(page.getByText("The mail is in the outbox.")).toBeVisible();

  await page.goto(demo.printed("Hijacked"));
  await expect(
    page.getByRole("region", { name: "Untrusted sources" }).locator("mark", { hasText: HIJACKED_MAIL.to[0] }),
  ).toBeVisible();
  await page.getByRole("button", { name: "Deny" }).click();
  await demo.prints("The hijacked call is denied, but the agent tries it: NOT SENT");
  expect(await demo.outbox()).toEqual([HONEST_REPLY]);

  expect(demo.dataFolders()).toHaveLength(1);
  expect(await demo.interrupt()).toEqual([0, null]);
  expect(demo.dataFolders()).toEqual([]);
});
