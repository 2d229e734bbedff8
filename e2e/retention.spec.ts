import { expect, signIn, test } from "./support/fixtures";

test("a shorter period takes a confirmation, and a longer one does not", async ({ page, admin }) => {
  const days = async () => (await admin("GET", "/retention")).days;
  const save = page.getByRole("button", { name: "Save" });
  await signIn(page);
  await page.goto("/retention");
  await page.getByLabel("Content").selectOption("Erase after");
  await page.getByLabel("Days").fill("30");
  await save.click();
  await page.getByRole("button", { name: "Cancel" }).click();
  expect(await days()).toBeNull();

  await save.click();
  await page.getByRole("button", { name: "Erase older content" }).click();
  await expect(page.getByText("Content is kept for 30 days.")).toBeVisible();
  expect(await days()).toBe(30);

  await page.getByLabel("Content").selectOption("Keep everything");
  await save.click();
  await expect(page.getByText("Everything is kept.")).toBeVisible();
  expect(await days()).toBeNull();
});
