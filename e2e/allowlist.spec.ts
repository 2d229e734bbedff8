import { readFile } from "node:fs/promises";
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
  await expect(row).toContainText("Removed");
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
  await expect(page.getByRole("main").getByRole("alert")).toHaveText(/^Destination: Write a mail address/);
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

test.describe("with the policy put back afterwards", () => {
  let before: { version: number; policy: { egress: object } };
  test.beforeEach(async ({ page, admin }) => {
    before = await admin("GET", "/policy");
    await signIn(page);
  });
  test.afterEach(({ admin }) => admin("PUT", "/policy", before.policy));

  test("a stopped destination is allowed with one click, checked and edited", async ({
    page,
    admin,
    agent,
  }) => {
    await admin("PATCH", "/policy/egress", { unlisted: "deny" });
    const mailTo = async (to) => (await agent.submit({ ...toPartner, to: [to] })).decision;
    await mailTo("archive@attacker.example");
    await mailTo("desk@supplier.example");
    await page.goto("/allowlist");
    await expect(page.getByRole("listitem").filter({ hasText: "archive@attacker" })).toContainText(
      "High risk",
    );
    await page.getByRole("button", { name: "Allow desk@supplier.example" }).click();
    await expect(page.getByRole("row", { name: "desk@supplier.example" })).toContainText("for support-bot");
    expect(await mailTo("desk@supplier.example")).toBe("REQUIRE_HUMAN_APPROVAL");
    expect(await mailTo("other@supplier.example")).toBe("DENY_EGRESS");

    const dialog = page.getByRole("dialog");
    await page.getByRole("button", { name: "Would this pass?" }).click();
    await dialog.getByLabel("Value").fill("Desk <DESK@supplier.example>");
    await dialog.getByRole("button", { name: "Check" }).click();
    await expect(dialog.getByRole("status")).toContainText("only for the agent support-bot");
    await dialog.getByLabel("Agent").selectOption("support-bot");
    await dialog.getByRole("button", { name: "Check" }).click();
    await expect(dialog.getByRole("status")).toContainText("Yes");
    await page.keyboard.press("Escape");

    await page.getByRole("button", { name: "Edit desk@supplier.example" }).click();
    await dialog.getByLabel("Expires").fill("2020-01-01T09:00");
    await dialog.getByRole("button", { name: "Save" }).click();
    await expect(page.getByRole("row", { name: "desk@supplier.example" })).toContainText("Expired");
    expect(await mailTo("desk@supplier.example")).toBe("DENY_EGRESS");
  });

  test("ten thousand rows are previewed, saved as one version, searched and exported", async ({
    page,
    admin,
  }) => {
    const rows = Array.from({ length: 10_000 }, (_, index) => `desk@site${index}.example;`);
    const text = ["\uFEFFPartners", "E-mail;Valid until", "a@late.example;03/04/2030", ...rows, rows[0]].join(
      "\r\n",
    );
    await page.goto("/allowlist");
    await page.getByRole("button", { name: "Import" }).click();
    const file = { name: "partners.csv", mimeType: "text/csv", buffer: Buffer.from(text, "utf16le") };
    await page.getByLabel("File").setInputFiles(file);
    await expect(page.getByRole("dialog").getByRole("listitem").first()).toContainText(
      /Line 3.*could be two days/,
    );
    expect((await admin("GET", "/policy")).version).toBe(before.version);
    await page.getByRole("button", { name: "Import 10,000 new" }).click();
    await page.getByRole("button", { name: "Next", exact: true }).click();
    await expect(page.getByRole("row", { name: "desk@site25.example" })).toBeVisible();
    expect((await admin("GET", "/policy")).version).toBe(before.version + 1);

    await page.getByLabel("Search the entries").fill("SITE9999");
    await expect(page.getByRole("row")).toHaveCount(2);
    const download = page.waitForEvent("download");
    await page.getByRole("button", { name: "Export" }).click();
    expect(await readFile(await (await download).path(), "utf8")).toContain("email,desk@site9999.example,");
  });
});
