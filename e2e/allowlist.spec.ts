import { expect, signIn, test } from "./support/fixtures";

const toPartner = { to: ["desk@partner.example"], subject: "Hello", body: "Hello" };

test("the allowlist decides where mail may go", async ({ page, agent }) => {
  await signIn(page);
  await page.goto("/allowlist");
  const unlisted = page.getByLabel("Unlisted destinations");
  await unlisted.selectOption("deny");
  await expect.poll(async () => (await agent.submit(toPartner)).decision).toBe("DENY_EGRESS");
  await expect(unlisted).toBeEnabled();

  await page.getByLabel("Destination", { exact: true }).fill("  *@partner.example ");
  await page.getByRole("button", { name: "Add" }).click();
  const row = page.getByRole("row", { name: "*@partner.example" });
  await expect(row).toBeVisible();
  expect((await agent.submit(toPartner)).decision).toBe("REQUIRE_HUMAN_APPROVAL");

  await row.getByRole("button", { name: "Remove" }).click();
  await expect(row).toHaveCount(0);
  expect((await agent.submit(toPartner)).decision).toBe("DENY_EGRESS");

  await unlisted.selectOption("ask");
  await expect.poll(async () => (await agent.submit(toPartner)).status).toBe("pending");
});

test("a bad entry is explained, stays in the form and is not saved", async ({ page, admin }) => {
  const before = await admin("GET", "/policy");
  await signIn(page);
  await page.goto("/allowlist");
  const destination = page.getByLabel("Destination", { exact: true });
  await destination.fill("not an address");
  await page.getByRole("button", { name: "Add" }).click();
  await expect(page.getByRole("main").getByRole("alert")).toHaveText(/^Write a mail address/);
  await expect(destination).toHaveValue("not an address");
  expect(await admin("GET", "/policy")).toEqual(before);
});

test("a screen that is out of date does not overwrite another admin", async ({ page, admin }) => {
  await signIn(page);
  await page.route("**/api/v1/events", () => {});
  await page.goto("/allowlist");
  await page.getByLabel("Destination", { exact: true }).fill("*@late.example");
  const { policy } = await admin("GET", "/policy");
  await admin("PUT", "/policy", {
    ...policy,
    egress: {
      ...policy.egress,
      allow: [...policy.egress.allow, { kind: "email", match: "*@early.example" }],
    },
  });

  await page.getByRole("button", { name: "Add" }).click();
  await expect(page.getByRole("row", { name: /(early|late)\.example/ })).toHaveCount(2);
});
