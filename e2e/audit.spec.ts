import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { expect, signIn, test } from "./support/fixtures";

test("an auditor filters the log, exports it and opens a call", async ({ page, agent, addPerson }, info) => {
  const call = await agent.submit();
  await signIn(page, await addPerson("auditor"));
  await page.goto(`/audit?session=${call.session_id}`);
  await expect(page.getByText("Sealed up to event")).toBeVisible();
  await expect(page.getByRole("row").filter({ hasText: "Session opened" })).toContainText("Help desk");

  await page.getByLabel("Action").selectOption("call.submitted");
  await expect(page).toHaveURL(/action=call.submitted&session=/);
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("button", { name: "Export" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "CSV" }).click();
  const lines = (await readFile(await (await download).path(), "utf8")).trim().split("\n");
  expect(lines).toEqual([
    expect.stringContaining("actor_name"),
    expect.stringMatching(`${call.id}.*Help desk`),
  ]);

  for (const name of ["Sealed log", "Public key", "Checkpoint"]) {
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name }).click(),
    ]);
    await file.saveAs(info.outputPath(file.suggestedFilename()));
  }
  const shown = await page.getByText("countersign audit verify").innerText();
  const command = shown.replace("countersign", `node "${path.resolve("dist/countersign.js")}"`);
  expect(String(execSync(command, { cwd: info.outputDir }))).toContain("passes through the checkpoint");
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "send_email" }).click();
  await expect(page).toHaveURL(`/approvals/${call.id}`);
  await page.getByRole("link", { name: "Audit events" }).click();
  await expect(page).toHaveURL(new RegExp(`/audit\\?resource=${call.id}`));
  await expect(page.getByRole("row")).toHaveText([/Event/, /Call submitted/]);
});
