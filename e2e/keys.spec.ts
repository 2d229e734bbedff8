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

test("a bound key and the signing key are rotated", async ({ page, request, admin }) => {
  const old = await admin("POST", "/keys", {
    kind: "app",
    name: "Laptop",
    agent: "support-bot",
    principal: "dev",
  });
  const status = async (key) =>
    (await request.get("/api/v1/calls", { headers: { Authorization: `Bearer ${key}` } })).status();
  await signIn(page);
  await page.goto("/keys");
  await page.getByRole("row", { name: "Laptop" }).getByRole("button", { name: "Rotate" }).click();
  await page.getByLabel("The old key stops").selectOption("At once");
  await page.getByRole("button", { name: "Rotate key" }).click();
  const successor = await page.locator("pre").innerText();
  expect([await status(old.key), await status(successor)]).toEqual([401, 200]);
  await page.getByRole("button", { name: "Done" }).click();
  await expect(page.getByText("Rotated · Expired")).toBeVisible();

  const [signing] = (await admin("GET", "/signing-keys")).data;
  await page.getByRole("button", { name: "Rotate signing key" }).click();
  await page.getByLabel("Retire the old key").selectOption("At once");
  await page.getByRole("button", { name: "Rotate", exact: true }).click();
  await expect(page.getByText(signing.id)).toHaveCount(0);
  expect(await (await request.get("/.well-known/jwks.json")).text()).not.toContain(signing.id);
});
