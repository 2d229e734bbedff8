import { parse as parseDomain } from "tldts";
import { readEntry } from "@/lib/core/egress/entry";
import { openMailWarning } from "@/lib/core/egress/open-mail";
import type { EgressEntry } from "@/lib/core/schema/policy";

/** Where anyone can publish, receive or redirect, beside the hosting services on the Public Suffix List. */
const DOMAINS = new Set(
  `github.com githubusercontent.com gitlab.com bitbucket.org codeberg.org sourceforge.net huggingface.co npmjs.com
  npmjs.org pypi.org unpkg.com jsdelivr.net docker.com googleapis.com googleusercontent.com forms.gle goo.gl
  amazonaws.com windows.net live.com office.com sharepoint.com 1drv.ms dropbox.com dropboxusercontent.com box.com
  icloud.com mega.nz wetransfer.com transfer.sh file.io 0x0.st pastebin.com paste.ee hastebin.com rentry.co
  notion.so notion.com airtable.com typeform.com jotform.com surveymonkey.com trello.com atlassian.net figma.com
  slack.com discord.com discordapp.com telegram.org t.me wa.me zapier.com make.com ifttt.com webhook.site
  requestbin.com pipedream.com pipedream.net requestcatcher.com beeceptor.com httpbin.org ntfy.sh nip.io sslip.io
  bit.ly t.co tinyurl.com is.gd ow.ly lnkd.in archive.org medium.com substack.com wordpress.com tumblr.com
  wikipedia.org stackoverflow.com reddit.com x.com twitter.com facebook.com instagram.com linkedin.com youtube.com
  youtu.be tiktok.com imgur.com bing.com duckduckgo.com`.split(/\s+/),
);

export function isSharedHost(host: string): boolean {
  const name = host.replace(/\.$/, "");
  const { domain, domainWithoutSuffix } = parseDomain(name);
  return (
    parseDomain(`any.${name}`, { allowPrivateDomains: true }).isPrivate === true ||
    domainWithoutSuffix === "google" ||
    DOMAINS.has(domain ?? "")
  );
}

/** Whether an attacker could have an address of their own under this entry. A path is taken to name its owner. */
export function isOpenToAnyone(entry: EgressEntry): boolean {
  if (entry.kind !== "url") return openMailWarning(entry) !== undefined;
  const coverage = readEntry(entry);
  if ("problem" in coverage || !coverage.route) return false;
  return coverage.route.steps.length === 0 && isSharedHost(coverage.route.host);
}
