import { CAN_SANDBOX, CURL, NETWORK_POLICY, sandboxUser, startSite } from "@/test/support/sandbox";
import { expect, signIn, test } from "./support/fixtures";

test.skip(!CAN_SANDBOX, "The sandbox cannot start here.");

test("an unlisted connection waits for approval, and the kill switch cuts it", async ({
  page,
  admin,
  server,
}) => {
  const { policy } = await admin("GET", "/policy");
  await admin("PUT", "/policy", NETWORK_POLICY);
  const { key } = await admin("POST", "/keys", { kind: "app", name: "Laptop", agent: "coder" });
  using user = sandboxUser({ url: server.url, key });
  using site = await startSite();
  const run = user.shell(`${CURL} ${site.url}; ${CURL} ${site.url}/stream`);
  try {
    const findLink = () => /http\S+[\da-f-]{36}/.exec(run.output.stderr)?.[0];
    await signIn(page);
    await expect.poll(findLink).toBeDefined();
    await page.goto(String(findLink()));
    for (const text of [site.url, user.workspace, "curl --silent"])
      await expect(page.getByRole("main")).toContainText(text);
    expect(site.connections).toBe(0);
    await page.getByRole("button", { name: "Approve" }).click();
    await run.printed("hello\nflowing");

    await page.getByRole("button", { name: "Kill switch" }).click();
    await page.getByLabel("Reason").fill("An odd download");
    await page.getByRole("button", { name: "Stop all agents" }).click();
    expect((await run.done).status).not.toBe(0);
    const [engaged] = (await admin("GET", "/kill-switch")).switches;
    const cutAfter = Number(site.closedAt) - Date.parse(engaged.engaged_at);
    expect(cutAfter).toBeGreaterThanOrEqual(0);
    expect(cutAfter).toBeLessThan(1000);
  } finally {
    run.child.kill();
    await admin("PUT", "/kill-switch", { engaged: false });
    await admin("PUT", "/policy", policy);
  }
});
