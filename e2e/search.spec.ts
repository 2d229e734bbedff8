import { expect, signIn, test } from "./support/fixtures";

test("search finds what the page shows, and the filters know old names", async ({
  page,
  agent,
  admin,
  addPerson,
}) => {
  const mail = (body: string) => ({ to: ["customer@example.com"], subject: "Quarterly dues", body });
  const call = await agent.submit(mail("We owe Zoë 1200.5"));
  await agent.submitAgain({ ...call, tool: "long_forgotten" }, {});
  await Promise.all(Array.from({ length: 50 }, () => agent.submitAgain({ ...call, tool: "newer" }, {})));
  await admin("POST", "/denials", { ids: [call.id] });
  await signIn(page, await addPerson("auditor"));
  await page.goto(`/history?session_id=${call.session_id}`);
  await expect(page.getByLabel("Tool", { exact: true })).toContainText("long_forgotten");

  const rows = page.locator('main li a[href^="/approvals/"]');
  for (const [text, count] of Object.entries({
    policy: 0,
    "ZOE 1,200.50": 1,
    code: 0,
    "@example.com quart": 1,
  })) {
    await page.getByRole("searchbox").fill(text);
    await page.keyboard.press("Enter");
    if (count === 0) await expect(page.getByText("No call matches")).toBeVisible();
    await expect(rows).toHaveCount(count);
  }
});
