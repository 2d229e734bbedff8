import AxeBuilder from "@axe-core/playwright";
import { expect, HIJACKED_MAIL, signIn, test } from "./support/fixtures";

const mail = (subject) => ({ to: ["customer@example.com"], subject, body: "It is on its way." });
const rowOf = (page, call) =>
  page.getByRole("listitem").filter({ has: page.locator(`[href$="${call.id}"]`) });
const rows = (page) => page.getByRole("main").getByRole("listitem");
const decide = (admin, { id, args_digest }, decision, more = {}) =>
  admin("POST", `/calls/${id}/decision`, { decision, args_digest, ...more });

async function expectAccessible(page) {
  for (const [colorScheme, width] of [
    ["dark", 375],
    ["light", 1280],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    await page.evaluate(() => Promise.allSettled(document.getAnimations().map(({ finished }) => finished)));
    const { violations } = await new AxeBuilder({ page }).analyze();
    expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
}

test.beforeEach(async ({ page, admin }) => {
  const ids = (await admin("GET", "/calls?status=pending&limit=200")).data.map(({ id }) => id);
  if (ids.length > 0) await admin("POST", "/denials", { ids });
  await signIn(page);
});

test("a live update moves no row, cursor or selection", async ({ page, agent, admin }) => {
  const calls = [await agent.submit(), await agent.submit(HIJACKED_MAIL), await agent.submit()].reverse();
  await page.goto("/");
  await expect(rows(page)).toHaveCount(3);
  await expect(page).toHaveTitle(/^\(3\) Inbox/);
  for (const key of "jjx") await page.keyboard.press(key);
  const places = () => Promise.all(calls.map((call) => rowOf(page, call).boundingBox()));
  const before = await places();

  await decide(admin, calls[0], "deny");
  await agent.submit();
  const newest = await agent.submit();
  await expect(page.getByRole("button", { name: "2 new calls" })).toBeVisible();
  await expect(rowOf(page, calls[0])).toContainText("Denied");
  await expect(page).toHaveTitle(/^\(4\) Inbox/);
  expect(await places()).toEqual(before);
  await expectAccessible(page);

  await page.keyboard.press("n");
  await expect(rows(page)).toHaveCount(4);
  await expect(rows(page).first().getByRole("link")).toHaveAttribute("href", `/approvals/${newest.id}`);
  await expect(rowOf(page, calls[1]).getByRole("checkbox")).toBeChecked();
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`/approvals/${calls[1].id}`);
  await expect(page).toHaveTitle(/^\(4\) Review/);
});

test("bulk denial stops the selected calls, and reports the skipped", async ({ page, agent, admin }) => {
  const [kept, raced, denied] = [await agent.submit(), await agent.submit(), await agent.submit()];
  await page.goto("/");
  await expect(rows(page)).toHaveCount(3);
  for (const key of "jxjxd") await page.keyboard.press(key);
  await expect(page.getByLabel("Comment for the agent")).toBeFocused();
  await page.keyboard.type("Not asked for");
  await decide(admin, raced, "approve");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "1 denied, 1 skipped" })).toContainText("it is approved");

  const stopped = await agent.read(denied);
  expect(stopped).toMatchObject({ status: "denied", comment: "Not asked for", confirmation_id: null });
  await expect(agent.redeem({ ...stopped, confirmation_id: stopped.id })).rejects.toThrow();
  expect((await agent.read(kept)).status).toBe("pending");
  await agent.redeem(await agent.read(raced));
});

test("filters, search and sort live in the address", async ({ page, agent }) => {
  const hijacked = await agent.submit(HIJACKED_MAIL);
  const honest = await agent.submit(mail("Blue lamp"));
  const expectOrder = (...calls) =>
    expect
      .poll(() =>
        rows(page)
          .getByRole("link")
          .evaluateAll((links) => links.map(({ id }) => id)),
      )
      .toEqual(calls.map(({ id }) => id));

  await page.goto("/?risk=dire&sort=up&session_id=7&q=%00&status=denied");
  await expectOrder(honest, hijacked);
  await page.getByLabel("Sort").selectOption("risk");
  await expect(page).toHaveURL("/?sort=risk");
  await expectOrder(hijacked, honest);
  await page.getByRole("heading", { name: "Inbox" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("blue lamp");
  await expect(page).toHaveURL(/q=blue\+lamp/);
  await expectOrder(honest);
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await expectOrder(hijacked, honest);
  await page.goto("/?risk=high&agent=support-bot&tool=send_email");
  await expectOrder(hijacked);
});

test("the history filters by status, and pages", async ({ page, agent, admin }) => {
  const subject = crypto.randomUUID();
  const [approved, ...denied] = await Promise.all(
    Array.from({ length: 52 }, () => agent.submit(mail(subject))),
  );
  await decide(admin, approved, "approve");
  await admin("POST", "/denials", { ids: denied.map(({ id }) => id) });
  await page.goto(`/history?status=denied&q=${subject}`);
  await expect(rows(page)).toHaveCount(50);
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(rows(page)).toHaveCount(51);
  await page.getByLabel("Status").selectOption("approved");
  await expect(rows(page)).toHaveCount(1);
  await expect(rowOf(page, approved)).toContainText("Approved");
  await expectAccessible(page);
});

test("revoking a remembered approval makes the next call wait", async ({ page, agent, admin }) => {
  const first = await agent.submit(mail("First"));
  await decide(admin, first, "approve", { remember: { max_uses: 5, free: ["/subject"] } });
  const allowed = await agent.submitAgain(first, mail("Second"));
  expect(allowed.status).toBe("approved");

  await page.goto("/grants");
  const card = rows(page).filter({ has: page.locator(`[href$="${first.id}"]`) });
  await expect(card).toContainText("1 of 5 used");
  await expect(card.getByRole("term")).toHaveText([/Pinned.*to/, /Free.*subject/, /Pinned.*body/]);
  await expectAccessible(page);
  await card.getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await page.getByRole("link", { name: "All", exact: true }).click();
  await expect(card).toContainText("Revoked");

  await expect(agent.redeem(allowed)).rejects.toThrow();
  expect((await agent.submitAgain(first, mail("Third"))).status).toBe("pending");
});
