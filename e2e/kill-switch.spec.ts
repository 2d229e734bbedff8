import { expect, signIn, test } from "./support/fixtures";

test("a reviewer stops everything, and only an admin releases it", async ({ page, agent, addPerson }) => {
  const waiting = await agent.submit();
  const banner = page.getByRole("banner").getByRole("alert");
  await signIn(page, await addPerson("reviewer"));
  await page.goto(waiting.review_url);
  await page.getByRole("button", { name: "Kill switch" }).click();
  await page.getByLabel("Reason").fill("Odd mail from the support bot");
  await page.getByRole("button", { name: "Stop all agents" }).click();

  await expect(banner).toContainText("Odd mail from the support bot");
  await expect(page.getByText("The kill switch stopped this call")).toBeVisible();
  await expect(page.getByRole("button", { name: /Release|Approve/ })).toHaveCount(0);
  expect((await agent.submit()).decision).toBe("DENY_KILL_SWITCH");

  await signIn(page);
  await page.goto("/keys");
  await banner.getByRole("button", { name: "Release" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Release" }).click();
  await expect(page.getByRole("button", { name: "Kill switch" })).toBeEnabled();
  await expect(banner).toHaveCount(0);
  expect((await agent.submit()).status).toBe("pending");
  expect((await agent.read(waiting)).status).toBe("cancelled");
});

test("a switch engaged elsewhere appears without a reload", async ({ page, admin }) => {
  await signIn(page);
  await page.goto("/");
  await expect(page.getByRole("button", { name: "Kill switch" })).toBeEnabled();
  await admin("PUT", "/kill-switch", { engaged: true, scope: { tool: "pay" }, reason: "Bank outage" });
  await expect(page.getByText("Kill switch engaged for tool pay")).toBeVisible();
  await admin("PUT", "/kill-switch", { engaged: false, scope: { tool: "pay" } });
  await expect(page.getByText("Bank outage")).toHaveCount(0);
});
