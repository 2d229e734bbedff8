import { pageOf } from "@/lib/core/schema/common";
import {
  AcceptInvitation,
  Account,
  ChangePassword,
  ChangePerson,
  CreatedPerson,
  CreatePerson,
  Group,
  Person,
  SetUp,
} from "@/lib/core/schema/person";
import { presentAccount } from "@/lib/server/actors/standing";
import { changePassword } from "@/lib/server/auth/change-password";
import { listGroups } from "@/lib/server/auth/groups";
import { acceptInvitation, createPerson, inviteAgain } from "@/lib/server/auth/invitations";
import { changePerson, listPeople } from "@/lib/server/auth/people";
import { completeSetup } from "@/lib/server/auth/set-up";
import { signOut } from "@/lib/server/auth/sign-in";
import { wholePage } from "@/lib/server/store/page";
import { type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const peopleEndpoints: Endpoint[] = [
  endpoint({
    name: "setUp",
    method: "POST",
    path: "/setup",
    summary: "Create the first admin, with the token that the server printed",
    who: ["anyone"],
    body: SetUp,
    status: 201,
    answer: Person,
    handle: ({ runtime, body }) => completeSetup(runtime, body),
  }),
  endpoint({
    name: "getOwnAccount",
    method: "GET",
    path: "/me",
    summary: "Who is signed in",
    who: PEOPLE,
    answer: Account,
    handle: async ({ runtime: { db, settings }, actor }) =>
      presentAccount(await db.prisma.user.findUniqueOrThrow({ where: { id: actor.id } }), settings),
  }),
  endpoint({
    name: "signOut",
    method: "DELETE",
    path: "/me/sign-in",
    summary: "Sign out: the cookie that this request carries stops working",
    who: PEOPLE,
    status: 204,
    handle: ({ runtime, actor }) => signOut(runtime, actor.signInId),
  }),
  endpoint({
    name: "changePassword",
    method: "POST",
    path: "/me/password",
    summary: "Change your password, and end your other sign-ins",
    who: PEOPLE,
    body: ChangePassword,
    status: 204,
    handle: ({ runtime, actor, body }) => changePassword(runtime, actor, body),
  }),
  endpoint({
    name: "listPeople",
    method: "GET",
    path: "/users",
    summary: "List everyone",
    who: ["admin"],
    answer: pageOf(Account),
    handle: async ({ runtime }) => wholePage(await listPeople(runtime)),
  }),
  endpoint({
    name: "changePerson",
    method: "PATCH",
    path: "/users/{id}",
    summary:
      "Change a person's name, role or groups, or disable or enable them. An admin who stops being one loses their keys",
    who: ["admin"],
    body: ChangePerson,
    answer: Account,
    handle: ({ runtime, actor, id, body }) => changePerson(runtime, actor, id, body),
  }),
  endpoint({
    name: "inviteAgain",
    method: "POST",
    path: "/users/{id}/invitation",
    summary: "Invite a person again; their sign-ins, password, passkeys and earlier link end",
    who: ["admin"],
    status: 201,
    answer: CreatedPerson,
    handle: ({ runtime, actor, id }) => inviteAgain(runtime, actor, id),
  }),
  endpoint({
    name: "listGroups",
    method: "GET",
    path: "/groups",
    summary:
      "The groups that the policy asks, each with its highest quorum and its number of active reviewers",
    who: ["admin"],
    answer: pageOf(Group),
    handle: async ({ runtime }) => wholePage(await listGroups(runtime)),
  }),
  endpoint({
    name: "addPerson",
    method: "POST",
    path: "/users",
    summary: "Add a person; without a password, the answer has their invitation link",
    who: ["admin"],
    body: CreatePerson,
    status: 201,
    answer: CreatedPerson,
    handle: ({ runtime, actor, body }) => createPerson(runtime, actor, body),
  }),
  endpoint({
    name: "acceptInvitation",
    method: "POST",
    path: "/invitations/accept",
    summary: "Choose a password, with the token from an invitation link",
    who: ["anyone"],
    body: AcceptInvitation,
    answer: Person,
    handle: ({ runtime, body }) => acceptInvitation(runtime, body),
  }),
];
