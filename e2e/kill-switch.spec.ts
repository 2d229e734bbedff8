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
  await expect(page.getByText("The kill switch stopped this call").first()).toBeVisible();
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
  await expect(page.getByRole("banner")).toContainText("No tool “pay” is known, so this stops nothing now");
  await admin("PUT", "/kill-switch", { engaged: false, scope: { tool: "pay" } });
  await expect(page.getByText("Bank outage")).toHaveCount(0);
});

test("a scope shows what it matches, and its banner moves nothing", async ({ page, agent }) => {
  const waiting = await agent.submit();
  await signIn(page);
  await page.goto("/sessions");
  const place = () => page.locator("h1").boundingBox();
  const before = await place();
  await page.getByRole("button", { name: "Kill switch" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Scope").selectOption("principal");
  await dialog.getByLabel("Principal", { exact: true }).fill("Help");
  await expect(dialog).toContainText("so this stops nothing now. Did you mean “help-desk”?");
  await dialog.getByLabel("Principal", { exact: true }).fill("Help desk");
  await expect(dialog).toContainText(/Read as “help-desk”. Matches [1-9]/);
  await page.getByRole("button", { name: "Stop this principal" }).click();
  await expect(page.getByRole("banner").getByRole("alert")).toContainText("principal help-desk");
  expect(await place()).toEqual(before);
  expect((await agent.read(waiting)).status).toBe("cancelled");

  await page.getByRole("button", { name: "Details" }).click();
  await dialog.getByRole("button", { name: "Release" }).click();
  await page
    .getByRole("dialog", { name: "Release the kill" })
    .getByRole("button", { name: "Release" })
    .click();
  await expect(page.getByRole("button", { name: "Kill switch" })).toBeVisible();
  expect((await agent.submit()).status).toBe("pending");
});

test("an admin ends one session and finds its calls", async ({ page, agent }) => {
  const [ended, spared] = [await agent.submit(), await agent.submit()];
  await signIn(page);
  await page.goto("/sessions");
  const row = page.locator("tr", { hasText: ended.session_id.slice(-8) });
  await row.getByRole("button", { name: "End" }).click();
  await page.getByRole("button", { name: "End session" }).click();
  await expect(row).toHaveCount(0);
  expect([(await agent.read(ended)).status, (await agent.read(spared)).status]).toEqual([
    "cancelled",
    "pending",
  ]);
  await page.getByLabel("Status").selectOption("All");
  await row.getByRole("link").click();
  await expect(page.locator(`main a[href^="/approvals/${ended.id}"]`)).toBeVisible();
  await expect(page.locator('main a[href^="/approvals/"]')).toHaveCount(1);
});
