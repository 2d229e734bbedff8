import { expect, signIn, test } from "./support/fixtures";

test("a key is shown once, works, and stops when it is revoked", async ({ page, request }) => {
  await signIn(page);
  await page.goto("/keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Name").fill("Staging");
  await page.getByLabel("Agent").selectOption("support-bot");
  await page.getByRole("button", { name: "Create key" }).click();
  const key = await page.locator("pre").innerText();
  const listCalls = async () =>
    (await request.get("/api/v1/calls", { headers: { Authorization: `Bearer ${key}` } })).status();
  expect(await listCalls()).toBe(200);

  await page.getByRole("button", { name: "Done" }).click();
  await page.getByRole("button", { name: "New key" }).click();
  await expect(page.locator("body")).not.toContainText(key);
  await page.getByRole("button", { name: "Cancel" }).click();

  const row = page.getByRole("row", { name: "Staging" });
  await row.getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Revoke key" }).click();
  await expect(row).toContainText("Revoked");
  expect(await listCalls()).toBe(401);
});
