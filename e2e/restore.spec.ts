import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { Client, ok } from "@/test/support/client";
import { emptyStorage } from "@/test/support/database";
import { QUICK_START } from "@/test/support/node-flags";
import { expect, freshTest, signIn, withServer } from "./support/fixtures";

const RELEASE = path.join("test", "fixtures", "releases", "6f424b9");
const { secret, headers } = JSON.parse(await readFile(path.join(RELEASE, "held.json"), "utf8"));

const test = freshTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const { dataDir, dispose } = await emptyStorage();
    const env = {
      NODE_ENV: "production",
      COUNTERSIGN_DATA_DIR: dataDir,
      COUNTERSIGN_SECRET: secret,
      // The backup holds passwords that the release hashed.
      TEST_REAL_HASHES: "1",
    } as const;
    const command = [
      ...QUICK_START,
      "dist/countersign.js",
      "admin",
      "restore",
      path.join(RELEASE, "backup.jsonl.gz"),
    ];
    await promisify(execFile)(process.execPath, command, { env });
    await withServer(env, use).finally(dispose);
  },
});

test("after a restore, an admin checks what came back and then releases the switch", async ({
  page,
  server,
}) => {
  const [app, executor] = [new Client(server.url, headers.app), new Client(server.url, headers.executor)];
  const { id } = await ok(app.post("/sessions", { principal: { id: "user-1" }, intent: "Go on." }));
  const submit = async () =>
    (await ok(app.post(`/sessions/${id}/calls`, { tool: "read_email", args: {} }))).status;

  await signIn(page);
  await page.goto("/");
  await page.getByRole("link", { name: "See what to check" }).click();
  await expect(page.getByText("The backup was made")).toBeVisible();
  await expect(page.getByText(/Version 1, saved/)).toBeVisible();
  const person = page.getByRole("row", { name: "first@example.com" });
  await person.getByRole("button", { name: "Disable" }).click();
  await page.getByRole("button", { name: "Disable person" }).click();
  await page.getByRole("row", { name: "Executor" }).getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Revoke key" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(person).toBeHidden();
  expect([(await executor.post("/outcomes", {})).status, await submit()]).toEqual([401, "denied"]);

  await page.getByRole("button", { name: "Release the kill switch" }).click();
  await page.getByRole("button", { name: "Release", exact: true }).click();
  await expect(page.getByText("Nothing to check")).toBeVisible();
  expect(await submit()).toBe("approved");
});
