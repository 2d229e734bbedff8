import { expect, signIn, test } from "./support/fixtures";

test("an escalation is set in the form, and the review page announces it", async ({ page, admin, agent }) => {
  const { policy } = await admin("GET", "/policy");
  await signIn(page);
  await page.goto("/policy");
  await page
    .getByRole("button", { name: /send_email/ })
    .first()
    .click();
  await page.getByLabel("Reviewer group").fill("support");
  await page.getByLabel("Escalate to").fill("leads");
  await page.getByLabel("Unit of “Escalate after”").selectOption("seconds");
  await page.getByLabel("Escalate after", { exact: true }).fill("999999");
  await expect(page.getByRole("dialog")).toContainText("so it never escalates");
  await expect(page.getByRole("dialog")).toContainText("Nobody is in the group “leads”");
  await page.getByLabel("Escalate after", { exact: true }).fill("2");
  await page.getByRole("button", { name: "Apply to draft" }).click();
  await page.getByRole("button", { name: "Review and save" }).click();
  await page.getByRole("button", { name: "Save as version" }).click();
  await expect
    .poll(async () => (await admin("GET", "/policy")).policy.tools.send_email.reviewers)
    .toEqual({ group: "support", escalate: { group: "leads", after: 2 } });

  const call = await agent.submit();
  await page.goto(`/approvals/${call.id}`);
  await expect(page.getByText("Escalated to leads after 2 s")).toBeInViewport();
  expect((await agent.read(call)).status).toBe("pending");
  await agent.withdraw(call);
  await admin("PUT", "/policy", policy);
});
