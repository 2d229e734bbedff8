import { once } from "node:events";
import { createServer } from "node:http";
import { Webhook } from "standardwebhooks";
import { expect, SLACK_TOKEN, signIn, test } from "./support/fixtures";

test("Slack is connected, says why a test failed, keeps its token through an edit, and logs and retries a failure", async ({
  page,
  slack,
  admin,
  agent,
}) => {
  const policy = (await admin("GET", "/policy")).policy;
  const send_email = { ...policy.tools.send_email, reviewers: { group: "finance" } };
  await admin("PUT", "/policy", { ...policy, tools: { ...policy.tools, send_email } });
  await signIn(page);
  await page.goto("/notifications");
  await page.getByRole("button", { name: "Connect Slack" }).click();
  await expect(page.getByRole("figure", { name: "App manifest" })).toContainText("chat:write");
  await page.getByLabel("Bot token", { exact: true }).fill(SLACK_TOKEN);
  await page.getByLabel("Default channel").fill("#missing");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText("channel_not_found");

  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Default channel").fill("#approvals");
  await page.getByLabel("Channel for finance").fill("#finance");
  await admin("PUT", "/policy", policy);
  await page.getByRole("button", { name: "Save" }).click();
  // Calls that other tests left waiting are announced first.
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect.poll(async () => (await admin("GET", "/notifications")).slack.queued).toBe(0);
  const before = slack.messages.length;
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The test was delivered.")).toBeVisible();
  expect(slack.messages.slice(before).filter(({ fields }) => fields.text.includes("a test"))).toHaveLength(2);
  expect((await admin("GET", "/notifications")).slack.group_channels).toEqual({ finance: "#finance" });

  await expect.poll(async () => (await admin("GET", "/notifications")).slack.queued).toBe(0);
  slack.faults.push({ error: "not_in_channel" });
  const call = await agent.submit();
  await expect(page.getByRole("main").getByRole("alert")).toContainText("not_in_channel");
  await expect(page.getByText("The test was delivered.")).toBeHidden();
  const entry = page.getByRole("listitem").filter({ has: page.locator(`a[href$="${call.id}"]`) });
  await entry.getByRole("button", { name: "Retry" }).click();
  await expect(entry).toContainText("Delivered");
  expect(slack.about(call)).toHaveLength(1);
  await expect(page.getByText("The test was delivered.")).toBeHidden();
  await admin("POST", `/calls/${call.id}/decision`, { decision: "deny", args_digest: call.args_digest });

  await page.getByRole("button", { name: "Disconnect" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Disconnect" }).click();
  await expect(page.getByText("Slack is not connected")).toBeVisible();
});

test("a webhook's secret is shown once and verifies its deliveries", async ({ page, admin }) => {
  const received = [];
  const receiver = createServer(async (request, response) => {
    received.push({ body: Buffer.concat(await request.toArray()).toString(), headers: request.headers });
    response.setHeader("Connection", "close").end();
  }).listen(0, "127.0.0.1");
  await once(receiver.unref(), "listening");
  const webhooks = async () => (await admin("GET", "/notifications")).webhooks;

  await signIn(page);
  await page.goto("/notifications");
  await page.getByRole("button", { name: "Add webhook" }).click();
  await page.getByLabel("URL").fill(`http://127.0.0.1:${receiver.address().port}/events`);
  await page.getByLabel("call.held").uncheck();
  await page.getByRole("button", { name: "Add", exact: true }).click();
  const secret = await page.locator("pre").innerText();
  await page.getByRole("button", { name: "Done" }).click();
  await expect(page.locator("body")).not.toContainText(secret);
  expect((await webhooks())[0].events).not.toContain("call.held");

  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The test was delivered.")).toBeVisible();
  expect(new Webhook(secret).verify(received[0].body, received[0].headers)).toMatchObject({
    type: "webhook.test",
  });
  receiver.close();

  await page.getByRole("button", { name: "Disable" }).click();
  await expect.poll(webhooks).toMatchObject([{ disabled: true }]);
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("button", { name: "Delete webhook" }).click();
  await expect.poll(webhooks).toEqual([]);
});
