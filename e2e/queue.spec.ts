import type { Policy } from "@/lib/core/schema/policy";
import { Client, ok } from "@/test/support/client";
import { signInWithPassword } from "@/test/support/process";
import { expect, signIn, test } from "./support/fixtures";

const mail = (subject, body = "It is on its way.") => ({ to: ["customer@example.com"], subject, body });
const rowOf = (page, call) =>
  page.getByRole("listitem").filter({ has: page.locator(`[href$="${call.id}"]`) });
const rows = (page) => page.getByRole("main").getByRole("listitem");
const button = (page, name) => page.getByRole("button", { name, exact: true });
const vote = ({ id, args_digest }, decision, more = {}) => [
  `/calls/${id}/decision`,
  { decision, args_digest, ...more },
];

let before: Policy;
test.beforeEach(async ({ page, admin }) => {
  const ids = (await admin("GET", "/calls?status=pending&limit=200")).data.map(({ id }) => id);
  if (ids.length > 0) await admin("POST", "/denials", { ids });
  before = (await admin("GET", "/policy")).policy;
  await signIn(page);
});
test.afterEach(({ admin }) => admin("PUT", "/policy", before));

test("two reviewers share a queue, and an approval that is taken back does not run", async ({
  page,
  agent,
  admin,
  server,
  addPerson,
}) => {
  const send_email = { ...before.tools.send_email, reviewers: { quorum: 2 } };
  await admin("PUT", "/policy", { ...before, tools: { ...before.tools, send_email } });
  const person = await addPerson("reviewer");
  const colleague = Client.cookie(server.url, await signInWithPassword(server.url, person));
  const [last, other, first] = [
    await agent.submit(mail("Lamp B")),
    await agent.submit(mail("Chair")),
    await agent.submit(mail("Lamp A")),
  ];
  await ok(colleague.post(...vote(first, "approve")));
  await ok(colleague.put(`/calls/${other.id}/viewer`));
  await page.goto("/");
  await expect(page.getByRole("link", { name: "Needs me (3)" })).toHaveAttribute("aria-current", "page");
  await expect(rowOf(page, first)).toContainText(/reviewer approved.*1 of 2/);
  await expect(rowOf(page, other)).toContainText("reviewer is looking at it");

  await page.goto("/?q=lamp");
  await rowOf(page, first).getByRole("link").click();
  await button(page, "Take").click();
  await expect(page.getByText("Taken by you")).toBeVisible();
  await button(page, "Pass on").click();
  await expect(page.getByRole("dialog")).not.toContainText(person.email);
  await page.keyboard.press("Escape");
  await button(page, "Approve").click();
  await expect(button(page, "Take back")).toBeVisible();
  const approved = await agent.read(first);
  await button(page, "Take back").click();
  await expect(button(page, "Take back")).toBeHidden();
  await expect(agent.redeem(approved)).rejects.toThrow("taken back");
  await page.getByRole("heading", { level: 1 }).click();
  await button(page, "Approve").click();
  await page.getByRole("link", { name: /^Next/ }).click();
  await expect(page).toHaveURL(`/approvals/${last.id}`);
  await expect(agent.redeem(approved)).rejects.toThrow("taken back");
  await agent.redeem(await agent.read(first));

  await button(page, "Pass on").click();
  await page.getByLabel("Reviewer").selectOption({ label: `reviewer (${person.email})` });
  await page.getByRole("dialog").getByRole("button", { name: "Pass on" }).click();
  await expect(page.getByText("Passed to reviewer by you")).toBeVisible();
  await admin("POST", ...vote(other, "approve"));
  await expect(page).toHaveTitle(/^\(1\) /);
  await page.goto("/?show=all");
  await expect(rowOf(page, other)).toContainText(/You approved.*1 of 2/);
  await page.goto("/history");
  await expect(rowOf(page, first)).toContainText("Approved by you and reviewer");
});

test("Back returns to the place, a phone tells calls apart, and an overtaken tick denies no other call", async ({
  page,
  agent,
  admin,
}) => {
  const bodies = Array.from(
    { length: 53 },
    (_, n) => `Dear customer, thank you for your order. It is number ${n}.`,
  );
  const oldest = await agent.submit(mail("Your order", bodies[0]));
  const ticked = await agent.submitAgain(oldest, mail("Your order", bodies[1]));
  await Promise.all(bodies.slice(2).map((body) => agent.submitAgain(oldest, mail("Your order", body))));
  await page.setViewportSize({ width: 390, height: 700 });
  await page.goto("/");
  await expect(page).toHaveTitle(/^\(53\) Inbox/);
  await button(page, "Show more").click();
  await expect(rowOf(page, oldest).getByText("number 0")).toBeVisible();
  await rowOf(page, ticked).getByRole("checkbox").check();
  await rowOf(page, oldest).scrollIntoViewIfNeeded();
  const place = await rowOf(page, oldest).boundingBox();
  await rowOf(page, oldest).getByRole("link").click();
  await expect(button(page, "Approve")).toBeVisible();
  await page.goBack();
  await expect(rowOf(page, ticked).getByRole("checkbox")).toBeChecked();
  await expect.poll(() => rowOf(page, oldest).boundingBox()).toEqual(place);

  await admin("POST", ...vote(ticked, "approve"));
  await expect(rowOf(page, ticked)).toContainText("Approved by you");
  await page.keyboard.press("d");
  await page.getByLabel("Comment for the agent").press("Enter");
  await expect(page.getByRole("dialog", { name: "0 denied, 1 skipped" })).toBeVisible();
  expect((await agent.read(oldest)).status).toBe("pending");
});

test("Remembered and History stay live, and a card that ends keeps its place", async ({
  page,
  agent,
  admin,
}) => {
  const [lower, upper] = [await agent.submit(mail("Lower")), await agent.submit(mail("Upper"))];
  for (const call of [lower, upper])
    await admin("POST", ...vote(call, "approve", { remember: { max_uses: 2 } }));
  await page.goto("/grants");
  await expect(rowOf(page, upper)).toContainText("0 of 2 used");
  const place = await rowOf(page, lower).boundingBox();
  await rowOf(page, upper).getByRole("button", { name: "Revoke" }).click();
  for (const _ of [1, 2]) await agent.submitAgain(upper, upper.args);
  await expect(page.locator("li", { hasText: "Upper" })).toContainText(/Used up\s*2 of 2 used/);
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await rowOf(page, lower).boundingBox()).toEqual(place);

  await page.goto(`/history?session_id=${lower.session_id}`);
  await expect(rows(page)).toHaveCount(1);
  const allowed = await agent.submitAgain(lower, lower.args);
  await button(page, "1 new call").click();
  await expect(rowOf(page, allowed)).toContainText("Allowed by your remembered approval");
  await agent.redeem(allowed);
  await expect(rowOf(page, allowed)).toContainText("Redeemed");
});

test("an empty inbox offers the mail sample only with a mail tool", async ({ page, admin }) => {
  await page.goto("/");
  await expect(page.getByText("Try it from a terminal")).toBeVisible();
  await admin("PUT", "/policy", {
    tools: { pay: { effect: "write" } },
    agents: { "support-bot": { tools: ["pay"] } },
  });
  await expect(page.getByText("Try it from a terminal")).toBeHidden();
});
