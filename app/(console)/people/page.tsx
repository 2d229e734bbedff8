import type { Metadata } from "next";

export const metadata: Metadata = { title: "People" };

export { PeopleScreen as default } from "@/components/people/people-screen";
