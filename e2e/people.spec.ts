import { expect, signIn, test } from "./support/fixtures";

test("a person is invited, changes their password, and is sent out when disabled", async ({
  page,
  browser,
  baseURL,
}) => {
  await signIn(page);
  await page.goto("/people");
  await page.getByRole("button", { name: "Invite", exact: true }).click();
  await page.getByLabel("Email").fill("Payables@Example.com");
  await page.getByLabel("Name").fill("Payables");
  await page.getByLabel("Groups").fill("Finance, finance;legal ,");
  await page.getByRole("button", { name: "Create invitation" }).click();
  const link = await page.locator("pre").innerText();
  await page.getByRole("button", { name: "Done" }).click();

  const theirs = await browser.newPage({ baseURL });
  await theirs.goto(link);
  await theirs.getByLabel("Password").fill("a first password");
  await theirs.getByRole("button", { name: "Join" }).click();
  await theirs.getByRole("link", { name: "Payables" }).click();
  await expect(theirs.getByText("Finance, legal")).toBeVisible();
  await theirs.getByLabel("Current password").fill("a first password");
  await theirs.getByLabel("New password").fill("a second password");
  await theirs.getByRole("button", { name: "Change password" }).click();
  await expect(theirs.getByText("Your password is changed")).toBeVisible();

  const row = page.getByRole("row", { name: "payables@example.com" });
  await row.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Role").selectOption("admin");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(theirs.getByRole("link", { name: "People" })).toBeVisible();
  await row.getByRole("button", { name: "Disable" }).click();
  await page.getByRole("button", { name: "Disable person" }).click();
  await expect(theirs).toHaveURL(/sign-in/);
  await theirs.close();
});
