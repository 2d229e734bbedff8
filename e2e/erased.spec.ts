import { execFileSync } from "node:child_process";
import { freshEmbedded } from "@/test/support/database";
import { QUICK_START } from "@/test/support/node-flags";
import { ADMIN, expect, freshTest, signIn, withServer } from "./support/fixtures";

const text = "zanzibar";

const test = freshTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const storage = await freshEmbedded();
    const settings = {
      COUNTERSIGN_DATA_DIR: storage.dataDir,
      COUNTERSIGN_SECRET: "test".repeat(8),
      COUNTERSIGN_ADMIN_PASSWORD: ADMIN.password,
    };
    const program = [
      ...QUICK_START,
      "--import",
      "tsx",
      "e2e/support/store-erased-call.ts",
      JSON.stringify({ settings, text }),
    ];
    const printed = execFileSync(process.execPath, program, { encoding: "utf8" });
    // The server logs to the same stream.
    const call = JSON.parse(printed.trim().split("\n").at(-1));
    await withServer(settings, ({ url }) => use({ url, call })).finally(storage.dispose);
  },
});

test("every page of an erased call says so, and shows none of it", async ({ page, server: { call } }) => {
  await signIn(page);
  for (const path of [`/approvals/${call.id}`, "/history", "/sessions", `/sessions/${call.session_id}`]) {
    await page.goto(path);
    if (path === "/sessions") await page.getByLabel("Status").selectOption("All");
    await expect(page.getByText("Content erased").first()).toBeVisible();
    expect(await page.content()).not.toContain(text);
  }
});
