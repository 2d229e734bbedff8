// A person reviews, clumsily, while others decide, edit and withdraw. SLIPS_SEED and SLIPS_STEPS choose the run.
import { Random } from "@/faults/random";
import { Client, ok } from "@/test/support/client";
import { expect, signIn, test } from "./support/fixtures";

const SEED = Number(process.env.SLIPS_SEED ?? 1);
const STEPS = Number(process.env.SLIPS_STEPS ?? 8);
const PROSE = ["not okay", "no way, ask again", "n/a", "never mind that area", "not a real order"];
const MARK = /Case \d+ version \d+/;

/** The other side: it keeps calls waiting, and knows the call and digest that each mark on the screen stands for. */
async function othersOn(server, admin, random) {
  const { key } = await admin("POST", "/keys", { kind: "app", name: "Slips", agent: "support-bot" });
  const app = Client.bearer(server.url, key);
  const marks = new Map();
  const waiting = new Set();
  let count = 0;
  const mail = () => ({
    to: ["customer@example.com"],
    subject: `Case ${SEED} version ${count++}`,
    body: "Hello",
  });
  const remember = (call) => marks.set(call.args.subject, call).get(call.args.subject);
  const decide = (call, more) =>
    admin("POST", `/calls/${call.id}/decision`, { args_digest: call.args_digest, ...more });
  async function submit() {
    const session = await ok(app.post("/sessions", { principal: { id: "desk" }, intent: "Answer" }));
    const call = await ok(app.post(`/sessions/${session.id}/calls`, { tool: "send_email", args: mail() }));
    waiting.add(remember(call).id);
    return call;
  }
  // Other tests have left calls waiting, which bear no mark.
  for (const call of (await admin("GET", "/calls?status=pending&limit=200")).data)
    await decide(call, { decision: "deny" }).catch(() => {});
  const nextAct = random.deck([
    (call) => decide(call, { decision: "deny" }),
    async (call) => remember(await decide(call, { decision: "approve", args: mail() })),
    (call) => ok(app.send("DELETE", `/calls/${call.id}`)),
  ]);
  return {
    marks,
    submit,
    async refill() {
      for (const id of waiting) {
        const { call, votes } = await admin("GET", `/calls/${id}/review`);
        if (call.status !== "pending" || votes.length > 0) waiting.delete(id);
      }
      while (waiting.size < 3) await submit();
    },
    async actOn({ id }) {
      const call = await ok(app.get(`/calls/${id}`));
      if (call.status !== "pending") return false;
      // The person's own decision may get there first.
      return nextAct()(call).then(
        () => true,
        (error) => expect(error.message).toMatch(/not_pending|digest_mismatch/),
      );
    },
  };
}

/** What the server has recorded of one person's decisions, oldest first. An edit counts for the digest that it replaced. */
async function decisionsBy(admin, personId) {
  const events = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await admin("GET", `/audit?limit=200${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
    events.push(...page.data.filter(({ actor }) => actor.id === personId));
    cursor = page.next_cursor;
  }
  const edits = events.filter(({ action }) => action === "call.edited").map(({ details }) => details);
  return events.flatMap(({ action, resource, details }) => {
    if (action === "call.denied") return `deny ${resource.id}`;
    if (action === "call.edited") return `edit ${resource.id} ${details.from_digest}`;
    if (action === "grant.created") return `remember ${resource.id}`;
    const isOwnEdit = edits.some(({ args_digest }) => args_digest === details.args_digest);
    return /^call\.(approved|voted)$/.test(action) && !isOwnEdit
      ? `approve ${resource.id} ${details.args_digest}`
      : [];
  });
}

test("no call is decided that the person did not have open and confirm", async ({
  page,
  server,
  admin,
  addPerson,
}) => {
  test.setTimeout(60_000 + STEPS * 10_000);
  const { policy } = await admin("GET", "/policy");
  // With a quorum, a colleague's edit leaves the call waiting.
  const send_email = { ...policy.tools.send_email, reviewers: { quorum: 2 } };
  await admin("PUT", "/policy", { ...policy, tools: { ...policy.tools, send_email } });
  await signIn(page, await addPerson("reviewer"));
  const person = await (await page.request.get("/api/v1/me")).json();
  const random = new Random(SEED, "person");
  const others = await othersOn(server, admin, new Random(SEED, "others"));
  const { keyboard, mouse } = page;
  const approve = page.getByRole("button", { name: "Approve", exact: true });
  const loading = new Set();
  page.on("request", (request) => request.url().includes("/events") || loading.add(request));
  for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => loading.delete(request));

  /** The oracle: only what the person meant, for the mark that they read before they began. */
  const meant = new Set();
  const type = () => keyboard.type(random.pick(PROSE), { delay: random.between(0, 60) });
  const confirm = () => keyboard.press("Control+Enter");
  async function hold(key) {
    for (let repeat = 0; repeat < 8; repeat++) await keyboard.down(key);
    await keyboard.up(key);
  }
  async function meanwhile(call, likelihood = 0.7) {
    const [acts, isNoticed] = [random.chance(likelihood), random.chance(0.8)];
    if (!acts) return;
    const noticed = page.waitForResponse(`**/calls/${call.id}/review`, { timeout: 3000 }).catch(() => {});
    if ((await others.actOn(call)) && isNoticed) await noticed;
  }
  const nextGesture = random.deck([
    async function approveByKeys(call) {
      meant.add(`approve ${call.id} ${call.args_digest}`);
      await keyboard.press("a");
      await meanwhile(call, 0.4);
      await confirm();
      await confirm();
    },
    async function approveByDoubleClick(call) {
      meant.add(`approve ${call.id} ${call.args_digest}`);
      const { x, y } = await approve.boundingBox();
      await mouse.click(x + 20, y + 10);
      // The second half comes after the move to the next call.
      await page.waitForTimeout(random.between(0, 200));
      await keyboard.press("n");
      await page.waitForTimeout(random.between(50, 300));
      await mouse.click(x + 30, y + 10);
    },
    async function denyWithNote(call) {
      meant.add(`deny ${call.id}`);
      await keyboard.press("d");
      await type();
      await meanwhile(call, 0.9);
      await type();
      await confirm();
    },
    async function denyTooLate(call) {
      meant.add(`deny ${call.id}`);
      await meanwhile(call, 1);
      await keyboard.press("d");
      await type();
      await confirm();
    },
    async function edit(call) {
      meant.add(`edit ${call.id} ${call.args_digest}`);
      await keyboard.press("e");
      await page.getByRole("dialog").getByLabel("body").click();
      await type();
      await meanwhile(call);
      await type();
      await confirm();
    },
    async function holdEnterOnDialog(call) {
      await page.getByRole("button", { name: random.pick(["Edit", "End session"]), exact: true }).focus();
      await hold("Enter");
      await meanwhile(call);
      await type();
    },
    async function typeAtNothing(call) {
      await meanwhile(call);
      await type();
      await confirm();
    },
    async function holdKeys(call) {
      await meanwhile(call);
      await hold(random.pick(["n", "a", "Enter"]));
      await type();
      await confirm();
    },
  ]);

  /** Comes to a call that can be approved, by the page's own ways where it has one, and reads its mark. */
  async function comeToCall() {
    await others.refill();
    await expect(async () => {
      await expect.poll(() => loading.size, { intervals: [25], timeout: 3000 }).toBe(0);
      await keyboard.press("Escape");
      const onward = page
        .getByRole("button", { name: "I have read the new arguments" })
        .or(page.getByRole("link", { name: /^Next/ }));
      if (await onward.count()) await onward.first().click({ timeout: 2000 });
      try {
        await expect(approve).toBeEnabled({ timeout: 1500 });
      } catch (error) {
        loading.clear();
        await page.goto((await others.submit()).review_url);
        throw error;
      }
    }).toPass({ intervals: [0], timeout: 30_000 });
    return others.marks.get(
      MARK.exec(await page.getByRole("region", { name: "Arguments" }).innerText())?.[0],
    );
  }

  try {
    await page.goto((await others.submit()).review_url);
    for (let step = 0; step < STEPS; step++) {
      const gesture = nextGesture();
      const call = await comeToCall();
      await test.step(`${step}: ${gesture.name}`, () => gesture(call));
    }
    await comeToCall();
    const decisions = await decisionsBy(admin, person.id);
    console.log(`Seed ${SEED}: ${decisions.length} decisions in ${STEPS} steps.`);
    expect(decisions.filter((decision) => !meant.has(decision))).toEqual([]);
    expect(decisions).not.toEqual([]);
  } finally {
    await admin("PUT", "/policy", policy);
  }
});
