import { readFile } from "node:fs/promises";
import { expect, signIn, test } from "./support/fixtures";

test("an auditor filters the log, exports it and opens a call", async ({ page, agent, addPerson }) => {
  const call = await agent.submit();
  await signIn(page, await addPerson("auditor"));
  await page.goto(`/audit?session=${call.session_id}`);
  await expect(page.getByText("Sealed up to event")).toBeVisible();
  await expect(page.getByRole("row").filter({ hasText: "Session opened" })).toContainText("Help desk");

  await page.getByLabel("Action").selectOption("call.submitted");
  await expect(page).toHaveURL(/action=call.submitted&session=/);
  await expect(page.getByRole("row")).toHaveCount(2);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "CSV" }).click();
  const lines = (await readFile(await (await download).path(), "utf8")).trim().split("\n");
  expect(lines).toEqual([expect.stringContaining("actor_id"), expect.stringContaining(call.id)]);

  await page.getByRole("link", { name: "send_email" }).click();
  await expect(page).toHaveURL(`/approvals/${call.id}`);
});
