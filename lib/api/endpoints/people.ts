import { acceptInvitation, createPerson } from "@/lib/auth/people";
import { completeSetup } from "@/lib/auth/set-up";
import { AcceptInvitation, CreatedPerson, CreatePerson, Person, SetUp } from "@/lib/schema/person";
import { type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const peopleEndpoints: Endpoint[] = [
  endpoint({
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
    method: "GET",
    path: "/me",
    summary: "Who is signed in",
    who: PEOPLE,
    answer: Person,
    handle: ({ actor }) => Person.parse(actor),
  }),
  endpoint({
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
    method: "POST",
    path: "/invitations/accept",
    summary: "Choose a password, with the token from an invitation link",
    who: ["anyone"],
    body: AcceptInvitation,
    answer: Person,
    handle: ({ runtime, body }) => acceptInvitation(runtime, body),
  }),
];
