import { expect, signIn, test } from "./support/fixtures";

const mail = { to: ["customer@example.com"], subject: "Hello", body: "Badge BDG-1234" };

test("a pattern is tried, stops a call, and lets an exempt tool past", async ({ page, agent }) => {
  await signIn(page);
  await page.goto("/data-protection");
  await page.getByLabel("Name", { exact: true }).fill("badge");
  await page.getByLabel("Pattern (RE2)").fill("/bdg-\\d{4}/i ");
  await page.getByLabel("Try it on a sample").fill(mail.body);
  await expect(page.getByText("The new pattern matches BDG-1234")).toBeVisible();
  await page.getByRole("button", { name: "Add pattern" }).click();
  const remove = page.getByRole("button", { name: "Remove badge", exact: true });
  await expect(remove).toBeEnabled();
  const refused = await agent.submit(mail);
  expect(refused.decision).toBe("DENY_DATA");

  await page.getByLabel("Tool", { exact: true }).selectOption("send_email");
  await page.getByLabel("May carry").selectOption("badge");
  await page.getByRole("button", { name: "Add exemption" }).click();
  await expect(page.getByRole("row", { name: "send_email badge" })).toBeVisible();
  expect((await agent.submit(mail)).decision).toBe("REQUIRE_HUMAN_APPROVAL");

  await remove.dblclick({ delay: 150 });
  await expect(page.getByRole("row", { name: "badge" })).toHaveCount(0);
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(page.getByRole("row", { name: "badge" })).toHaveCount(2);
  await remove.click();
  await expect(page.getByRole("row", { name: "badge" })).toHaveCount(0);

  await page.goto(`/approvals/${refused.id}`);
  await expect(page.getByText("Sensitive data in this call is masked")).toBeVisible();
  await expect(page.getByRole("main")).toContainText("Badge ********");
});
