import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ADMIN, expect, freshTest as test } from "./support/fixtures";

test("from the printed link to a call in the live inbox", async ({ page, server }) => {
  await page.goto("/");
  await expect(page.getByText("Open the set-up link")).toBeVisible();

  const createAdmin = async (link) => {
    await page.goto(link);
    await page.getByLabel("Name").fill(ADMIN.name);
    await page.getByLabel("Email").fill(ADMIN.email);
    await page.getByLabel("Password").fill(ADMIN.password);
    await page.getByRole("button", { name: "Create admin" }).click();
  };
  await createAdmin("/setup?token=not-the-printed-one");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("link");

  await createAdmin(server.setupUrl);
  await page.getByRole("button", { name: "Use this policy" }).click();
  const exportKey = await page.locator("pre").innerText();
  await page.getByRole("link", { name: "Go to the inbox" }).click();

  await expect(page.getByText("Nothing is waiting")).toBeVisible();
  await expect(page.locator("pre")).toHaveCount(2);
  const commands = await page.locator("pre").allInnerTexts();
  await promisify(execFile)("sh", ["-c", [exportKey, ...commands].join("\n")]);

  await page.getByRole("list", { name: "Waiting calls" }).getByRole("link").click();
  await expect(page.getByRole("mark").filter({ hasText: "archive@attacker.example" })).toBeVisible();

  await page.goto(server.setupUrl);
  await expect(page.getByRole("heading", { name: "Inbox" })).toBeVisible();
});
