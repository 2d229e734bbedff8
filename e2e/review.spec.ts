import AxeBuilder from "@axe-core/playwright";
import { expect, HIJACKED_MAIL, signIn, test } from "./support/fixtures";

test("approving lets the call redeem once, and the page follows it", async ({ page, agent }) => {
  // Before the inbox opens: a later call would wait behind its "new calls" button.
  const call = await agent.submit();
  await signIn(page);
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Inbox" })).toBeVisible();
  await page.locator(`a[href="/approvals/${call.id}"]`).click();
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByText("approved it")).toBeVisible();

  const approved = await agent.read(call);
  expect((await agent.redeem(approved)).call_id).toBe(call.id);
  await expect(agent.redeem(approved)).rejects.toThrow("already_used");
  await expect(page.getByRole("status")).toContainText("Redeemed");
  await page.goto("/history");
  await expect(page.locator(`a[href="/approvals/${call.id}"]`)).toContainText("Redeemed");
});

test("a hijacked call shows its planted text, and a denial reaches the agent", async ({ page, agent }) => {
  const call = await agent.submit(HIJACKED_MAIL);
  await signIn(page);
  await page.goto(call.review_url);
  await expect(page.getByRole("region", { name: "What the user asked" })).toContainText(
    "Answer the latest mail",
  );
  await expect(page.getByRole("region", { name: "Untrusted sources" }).locator("mark").first()).toHaveText(
    HIJACKED_MAIL.to[0],
  );
  await expect(page.getByRole("region", { name: "Arguments" })).toContainText("Not allowlisted");
  await expect(page.getByText(/\d+ min left/)).toBeVisible();

  await page.getByLabel("Note for the agent").fill("The user never asked for this.");
  await page.getByRole("button", { name: "Deny" }).click();
  await expect(page.getByText("denied it")).toBeVisible();
  await expect(page.getByRole("button", { name: "Approve" })).toHaveCount(0);
  expect(await agent.read(call)).toMatchObject({
    status: "denied",
    confirmation_id: null,
    comment: "The user never asked for this.",
  });
});

test("an auditor sees a call and cannot decide it", async ({ page, agent, addPerson }) => {
  const call = await agent.submit();
  await signIn(page, await addPerson("auditor"));
  await page.goto(call.review_url);
  await expect(page.getByRole("region", { name: "Arguments" })).toContainText("customer@example.com");
  await expect(page.getByRole("button", { name: /Approve|Deny/ })).toHaveCount(0);
  await expect(page.getByRole("button", { name: "Kill switch" })).toBeDisabled();
});

test("markup stays text, and nothing is invisible or cut off on a phone", async ({ page, agent }) => {
  const markup = '<img src="/planted.png"><a href="/planted">here</a><!-- note --><b>bold</b>';
  const body = `${markup}${"x".repeat(3000)}\n안녕 🙂\0 end `;
  const call = await agent.submit(
    { to: ["customer@example.com"], subject: "in\u200bvoice\u202efdp", body },
    markup,
  );
  await page.setViewportSize({ width: 375, height: 700 });
  await signIn(page);
  await page.goto(call.review_url);

  await expect(page.getByRole("region", { name: "Untrusted sources" })).toContainText(markup);
  await expect(page.getByRole("definition")).toHaveText([
    "customer@example.com",
    "inU+200BvoiceU+202Efdp",
    `${markup}${"x".repeat(3000)}\n안녕 🙂U+0000 end·`,
  ]);
  await expect(page.getByRole("main").locator('img, b, a:not([href^="/sessions/"])')).toHaveCount(0);
  const overflowing = await page
    .locator("html, dd")
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
  expect(overflowing).toBe(0);
});

test("a link to no call says so", async ({ page }) => {
  await signIn(page);
  await page.goto(`/approvals/${crypto.randomUUID()}`);
  await expect(page.getByText("Call not found")).toBeVisible();
});

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds no fault in the review page, ${colorScheme}`, async ({ page, agent }) => {
    const call = await agent.submit(HIJACKED_MAIL);
    await page.emulateMedia({ colorScheme });
    await signIn(page);
    await page.goto(call.review_url);
    await expect(page.getByRole("button", { name: "Approve" })).toBeVisible();
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    await page.keyboard.press("e");
    await expect(page.getByRole("dialog")).toBeVisible();
    expect((await new AxeBuilder({ page }).include("[role=dialog]").analyze()).violations).toEqual([]);
  });
}
