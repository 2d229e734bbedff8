import { freePort } from "@/scripts/lib/free-port";
import { Client, ok } from "@/test/support/client";
import { signInWithPassword } from "@/test/support/process";
import { createWorld } from "@/test/support/world";
import { ADMIN, expect, freshTest, signIn, withServer } from "./support/fixtures";

const POLICY = {
  tools: { pay_invoice: { effect: "write", reviewers: { passkey: true } } },
  agents: { "finance-bot": { tools: ["pay_invoice"] } },
};

// Browsers offer no passkeys at an IP address, which is where the shared server is.
const test = freshTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const PORT = String(await freePort());
    const url = `http://localhost:${PORT}`;
    await withServer({ PORT, COUNTERSIGN_URL: url }, () => use({ url }));
  },
});

test("a passkey signs in and approves one call as it was read, once", async ({ page, server }) => {
  const admin = Client.cookie(server.url, await signInWithPassword(server.url));
  const world = await createWorld(admin, POLICY);
  const session = await world.openSession();
  const [call, other] = [
    await session.submit("pay_invoice", { amount: 1200 }),
    await session.submit("pay_invoice", { amount: 1200 }),
  ];
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("WebAuthn.enable");
  await devtools.send("WebAuthn.addVirtualAuthenticator", {
    options: {
      protocol: "ctap2",
      transport: "internal",
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
    },
  });

  await signIn(page);
  await page.goto(`/approvals/${call.id}`);
  await expect(page.getByText("Approving needs your passkey.")).toBeVisible();
  await expect(page.getByRole("button", { name: "Approve", exact: true })).toBeDisabled();
  await expect(page.getByRole("button", { name: "Deny", exact: true })).toBeEnabled();
  await page.getByRole("link", { name: "Add a passkey" }).click();
  await page.getByRole("button", { name: "Add a passkey" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("Work laptop");
  await page.getByLabel("Your password").fill(ADMIN.password);
  await page.getByRole("button", { name: "Create passkey" }).click();
  await expect(page.getByText("A passkey was added to your account")).toBeVisible();

  // An open page would go to sign-in by itself, and cut the next navigation short.
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto(`/approvals/${call.id}`);
  await page.getByRole("button", { name: "Use a passkey" }).click();
  const sent = page.waitForRequest(
    (request) => request.url().endsWith("/decision") && request.postData().includes("assertion"),
  );
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await expect(page.getByText("approved it with a passkey")).toBeVisible();
  const used = (await sent).postDataJSON().assertion;
  const { confirmation_id } = await world.read(call);
  await ok(world.redeem({ ...call, confirmation_id }));

  async function sign(target, more = {}) {
    const body = { decision: "approve", args_digest: target.args_digest, ...more };
    return page.evaluate(
      async (options) =>
        (
          await navigator.credentials.get({
            publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options),
          })
        ).toJSON(),
      await ok(admin.post(`/calls/${target.id}/challenge`, body)),
    );
  }
  async function expectRefused(target, assertion) {
    expect((await world.decide(target, "approve", { assertion })).status).toBe(403);
    expect(await world.read(target)).toMatchObject({ status: "pending", confirmation_id: null });
  }
  expect((await world.decide(call, "approve", { assertion: used })).status).toBe(409);
  await expectRefused(other, undefined);
  await expectRefused(other, used);

  // Under a quorum the call still waits after a vote, so each assertion meets a call that it could approve.
  POLICY.tools.pay_invoice.reviewers.quorum = 2;
  await ok(admin.put("/policy", POLICY));
  await expectRefused(other, await sign(await session.submit("pay_invoice", { amount: 1200 })));
  const vote = await sign(other);
  await ok(world.decide(other, "approve", { assertion: vote }));
  await expectRefused(other, vote);

  const beforeEdit = await sign(other);
  const args = { amount: 9000 };
  expect((await world.decide(other, "approve", { args, assertion: beforeEdit })).status).toBe(403);
  const edited = await ok(world.decide(other, "approve", { args, assertion: await sign(other, { args }) }));
  await expectRefused(edited, beforeEdit);
  expect((await world.redeem({ ...edited, confirmation_id })).status).toBe(403);
  expect((await ok(admin.get("/audit?action=confirmation.redeemed"))).data).toHaveLength(1);
});
