import { expect, SLACK_TOKEN, submitSignIn, test } from "./support/fixtures";

test.use({ viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true });
test.afterEach(({ admin }) => admin("DELETE", "/notifications/slack"));

test("Slack's link leads through sign-in to the call, wakes the agent, and later tells the outcome", async ({
  page,
  server,
  slack,
  admin,
  agent,
  addPerson,
}) => {
  const reviewer = await addPerson("reviewer");
  await admin("PUT", "/notifications/slack", { token: SLACK_TOKEN, default_channel: "#on-call" });
  const [call, other] = [await agent.submit(), await agent.submit()];
  const findLink = () => slack.about(call)[0]?.fields.blocks.match(/<(http[^|>]+)/)?.[1];
  await expect.poll(findLink).toBeDefined();
  let woken = null;
  const waiting = agent.wait(call).then((answer) => (woken = answer));

  await page.goto(findLink());
  await expect(page).toHaveURL(/\/sign-in/);
  await submitSignIn(page, reviewer);
  await expect(page).toHaveURL(`${server.url}/approvals/${call.id}`);
  const approve = page.getByRole("button", { name: "Approve" });
  await expect(approve).toBeInViewport();
  expect(woken).toBeNull();
  await approve.tap();
  await waiting;
  expect(woken.status).toBe("approved");
  await agent.redeem(woken);
  expect([(await agent.read(call)).status, (await agent.read(other)).status]).toEqual([
    "redeemed",
    "pending",
  ]);

  await page.goto(findLink());
  await expect(page.getByRole("status").filter({ hasText: "Redeemed" })).toContainText(
    "reviewer approved it",
  );
  await expect(approve).toHaveCount(0);
});
