import AxeBuilder from "@axe-core/playwright";
import { formatSeconds } from "@/components/dashboard/format";
import { expect, HIJACKED_MAIL, signIn, test } from "./support/fixtures";

test("a figure counts its calls and leads to them", async ({ page, agent, admin }) => {
  const before = (await admin("GET", "/stats?tool=send_email")).totals;
  const decide = (call, decision) =>
    admin("POST", `/calls/${call.id}/decision`, { decision, args_digest: call.args_digest });
  const [honest, hijacked] = [await agent.submit(), await agent.submit(HIJACKED_MAIL)];
  await decide(honest, "approve");
  await decide(hijacked, "deny");
  const confirmed = await agent.read(honest);
  await agent.redeem(confirmed);
  await expect(agent.redeem(confirmed)).rejects.toThrow("already_used");

  await signIn(page);
  await page.goto("/dashboard?range=7D");
  await page.getByLabel("Tool", { exact: true }).selectOption("send_email");
  await expect(page).toHaveURL(/range=7d&tool=send_email/);
  const tile = page.getByRole("link", { name: /^Unauthorized calls/ });
  await expect(tile).toContainText(`${before.unauthorized + 1} of ${before.calls + 2} calls`);
  const decided = (await admin("GET", "/calls?only=decided&tool=send_email&limit=100")).data;
  const waits = decided.map((call) => (Date.parse(call.decided_at) - Date.parse(call.created_at)) / 1000);
  const { p90_seconds } = (await admin("GET", "/stats?range=7d&tool=send_email")).totals;
  expect(p90_seconds).toBeLessThanOrEqual(Math.max(...waits) + 0.001);
  await expect(page.getByRole("link", { name: /^Time to decision/ })).toContainText(
    `p90 ${formatSeconds(p90_seconds)}`,
  );
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  await tile.click();
  await expect(page.getByRole("button", { name: /Remove filter: ?Unauthorized/ })).toBeVisible();
  await expect(page.locator(`a[href*="${hijacked.id}"]`)).toBeVisible();
  await expect(page.locator(`a[href*="${honest.id}"]`)).toHaveCount(0);
});

test("the held calls and the bypass attempts that a figure counts are those that it lists", async ({
  page,
  agent,
  admin,
}) => {
  const [waiting, replayed] = [await agent.submit(), await agent.submit()];
  await admin("POST", `/calls/${replayed.id}/decision`, {
    decision: "approve",
    args_digest: replayed.args_digest,
  });
  const confirmed = await agent.read(replayed);
  await agent.redeem(confirmed);
  await expect(agent.redeem(confirmed)).rejects.toThrow("already_used");
  await expect(agent.redeem({ ...confirmed, confirmation_id: "forged" })).rejects.toThrow("invalid");
  const chosen = "agent=support-bot&tool=send_email";
  const { totals } = await admin("GET", `/stats?${chosen}`);

  await signIn(page);
  await page.goto(`/dashboard?${chosen}`);
  await page.getByRole("link", { name: /^Needed a person/ }).click();
  await expect(page.locator(`a[href*="${waiting.id}"]`)).toBeVisible();
  await expect(page.locator(`a[href*="${replayed.id}"]`)).toBeVisible();

  await page.goBack();
  await page.getByRole("link", { name: /^Bypass attempts/ }).click();
  await expect(page.getByLabel("Tool", { exact: true })).toHaveValue("send_email");
  await expect(page.getByRole("row").filter({ hasText: "Confirmation refused" })).toHaveCount(
    totals.bypass_attempts,
  );
  await admin("POST", `/calls/${waiting.id}/decision`, {
    decision: "deny",
    args_digest: waiting.args_digest,
  });
});
