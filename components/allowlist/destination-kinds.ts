import type { DestinationKind } from "@/lib/core/schema/policy";

export const DESTINATION_KINDS: Record<DestinationKind, { label: string; example: string; hint: string }> = {
  email: {
    label: "Email",
    example: "*@example.com",
    hint: "One address, or *@example.com for a whole domain.",
  },
  url: {
    label: "URL",
    example: "api.example.com",
    hint: "A host over HTTPS, *.example.com for its subdomains, .example.com for both, a URL for all under that path, or an IP range such as 10.20.0.0/16.",
  },
  account: { label: "Account", example: "DE89370400440532013000", hint: "One account number or id." },
  channel: { label: "Channel", example: "#support", hint: "One channel, as the tool names it." },
  user: { label: "User", example: "U024BE7LH", hint: "One user, as the tool names them." },
};
