import { Client, ok } from "@/test/support/client";
import { signInWithPassword } from "@/test/support/process";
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

test("disabling an admin revokes their keys, but for the one that is ticked", async ({
  page,
  server,
  addPerson,
}) => {
  const leaver = await addPerson("admin");
  const make = async (maker, name, spec = {}) => {
    const { key } = await ok(maker.post("/keys", { kind: "admin", name, ...spec }));
    return Client.bearer(server.url, key);
  };
  const inPerson = Client.cookie(server.url, await signInWithPassword(server.url, leaver));
  const deploys = await make(inPerson, "Deploys");
  const nightly = await make(deploys, "Nightly job");
  const desk = await make(inPerson, "Front desk", { kind: "app", agent: "support-bot" });

  await signIn(page);
  await page.goto("/people");
  await page.getByRole("row", { name: leaver.email }).getByRole("button", { name: "Disable" }).click();
  await page.getByLabel("Keep Deploys").check();
  await expect(page.getByRole("group", { name: "Keys that keep working" })).toContainText("Front desk");
  const late = await make(deploys, "Made meanwhile");
  await expect(page.getByLabel("Keep Made meanwhile")).not.toBeChecked();
  await page.getByRole("button", { name: "Disable person" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  const answers = await Promise.all([
    deploys.get("/keys"),
    nightly.get("/keys"),
    late.get("/keys"),
    desk.get("/keys/self"),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([200, 401, 401, 200]);

  await page.goto("/keys");
  await expect(page.getByRole("row", { name: /^Deploys/ })).toContainText(`By ${leaver.email}`);
  await expect(page.getByRole("row", { name: /^Nightly job/ })).toContainText("By key “Deploys”");
});
