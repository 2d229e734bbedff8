import { Label, Name } from "@/lib/core/schema/common";
import type { Person, SsoRefusal } from "@/lib/core/schema/person";
import { ANONYMOUS } from "@/lib/server/actors/actor";
import { presentPerson, statusOf } from "@/lib/server/actors/standing";
import type { OidcSettings } from "@/lib/server/config/oidc-settings";
import type { Settings } from "@/lib/server/config/settings";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Claims, isOfOurDomain, provenEmail } from "./claims";
import { insertPerson } from "./people";
import { recordRefusal, recordSignIn } from "./sign-in";

type Match = { person: Person } | { refusal: SsoRefusal; personId?: string };

async function matchPerson(
  step: Step,
  settings: Settings,
  oidc: OidcSettings,
  claims: Claims,
): Promise<Match> {
  const binding = { oidcIssuer: oidc.issuer, oidcSubject: Label.parse(claims.sub) };
  const bound = await step.tx.user.findFirst({ where: binding });
  if (bound)
    return bound.disabledAt ? { refusal: "Disabled", personId: bound.id } : { person: presentPerson(bound) };

  const proven = provenEmail(oidc, claims);
  if ("refusal" in proven) return proven;
  const { email } = proven;
  const user = await step.tx.user.findUnique({ where: { email } });
  if (!user) {
    if (!isOfOurDomain(oidc, claims, email)) return { refusal: "NotInvited" };
    const name = Name.safeParse(claims.name).data ?? email;
    return { person: await insertPerson(step, { email, name, role: oidc.role, groups: [], ...binding }) };
  }
  const personId = user.id;
  if (user.disabledAt) return { refusal: "Disabled", personId };
  if (statusOf(user, settings) === "expired") return { refusal: "InvitationExpired", personId };
  const { count } = await step.tx.user.updateMany({
    where: { id: personId, oidcSubject: null },
    data: { ...binding, invitationHash: null, invitationEnds: null },
  });
  if (count === 0) return { refusal: "OtherAccount", personId };
  step.audit({
    action: "person.linked",
    resource: { type: "person", id: personId },
    details: { issuer: oidc.issuer },
  });
  step.announce("control");
  return { person: presentPerson(user) };
}

/** An address finds a person once. From then on only the issuer and subject do. */
export function signInWithClaims(
  runtime: Runtime,
  oidc: OidcSettings,
  claims: Claims,
): Promise<{ signInId: string } | { refusal: SsoRefusal }> {
  return commit(runtime, { actor: ANONYMOUS }, async (step) => {
    const match = await matchPerson(step, runtime.settings, oidc, claims);
    if ("person" in match) return { signInId: await recordSignIn(step, match.person, "sso") };
    recordRefusal(step, match.personId ?? null, { method: "sso", reason: match.refusal });
    return { refusal: match.refusal };
  });
}
