import type { KnownBlock, Logger, LogLevel, WebClient } from "@slack/web-api";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Failure, pauseFor, SEND_TIMEOUT_MS, slackCode, unreachable } from "./failure";
import { postJson } from "./post-json";
import type { SlackSecret } from "./slack-config";

export interface SlackMessage {
  text: string;
  blocks: KnownBlock[];
}

export interface MessageRef {
  channel: string;
  ts: string;
}

export interface Sent {
  failure?: Failure;
  ref?: MessageRef;
}

/** A channel, or the person with this address. */
export type Place = { channel: string } | { email: string };

export interface SlackClient {
  post(place: Place, message: SlackMessage, threadTs?: string): Promise<Sent>;
  /** An incoming webhook cannot. */
  update?(ref: MessageRef, message: SlackMessage): Promise<Sent>;
}

const AS_TEXT = { parse: "none", mrkdwn: false, unfurl_links: false, unfurl_media: false } as const;

const PASSING_ERRORS = new Set([
  "ratelimited",
  "rate_limited",
  "service_unavailable",
  "internal_error",
  "fatal_error",
  "request_timeout",
]);

const NEW_TOKEN = "Save the app's current bot token.";
const ADVICE = new Map([
  ["channel_not_found", "Check the name; a private channel needs the app invited."],
  ["not_in_channel", "Invite the app to the channel."],
  ["missing_scope", "Update the app from the current manifest, and reinstall it."],
  ["users_not_found", "Nobody in the workspace has the person's email address."],
  ["messages_tab_disabled", "Turn on the app's Messages tab."],
  ["invalid_auth", NEW_TOKEN],
  ["token_revoked", NEW_TOKEN],
  ["token_expired", NEW_TOKEN],
  ["account_inactive", NEW_TOKEN],
]);

const ignore = (): void => {};
/** The client would print to the console, around our own log. */
const SILENT: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => "error" as LogLevel,
};

function httpFailure(status: number, pauseMs: number | undefined, code?: string): Failure {
  const error = `Slack answered HTTP ${status}${code ? ` (${code})` : ""}.`;
  return { error, retry: status >= 500 || status === 429 || status === 408, pauseMs };
}

function incomingWebhook(url: string, signal?: AbortSignal): SlackClient {
  return {
    async post(_place, message) {
      try {
        const reply = await postJson(url, { body: JSON.stringify({ ...message, ...AS_TEXT }), signal });
        return reply.ok ? {} : { failure: httpFailure(reply.status, reply.pauseMs, slackCode(reply.text)) };
      } catch (error) {
        return { failure: unreachable("Slack", error) };
      }
    },
  };
}

async function bot(token: string, slackApiUrl?: string, stop?: AbortSignal): Promise<SlackClient> {
  // Loaded on first use, so that it costs nothing at start.
  const slack = await import("@slack/web-api");
  const client: WebClient = new slack.WebClient(token, {
    slackApiUrl,
    logger: SILENT,
    timeout: SEND_TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    allowAbsoluteUrls: false,
    fetch: (url, init) => {
      const signal = AbortSignal.any([init?.signal, stop].filter((one) => one instanceof AbortSignal));
      return fetch(url, { ...(init as RequestInit), signal });
    },
  });

  function failureOf(error: unknown, channel: string): Failure {
    if (error instanceof slack.WebAPIRateLimitedError) {
      return httpFailure(429, pauseFor(String(error.retryAfter)));
    }
    if (error instanceof slack.WebAPIHTTPError) {
      return httpFailure(error.statusCode, pauseFor(error.headers["retry-after"]));
    }
    if (error instanceof slack.WebAPIPlatformError) {
      // A body that is not JSON, such as a proxy's error page, arrives in the place of the code.
      const code = slackCode(String(error.data.error));
      if (!code) return { error: "Slack's answer could not be read.", retry: true };
      const text = `Slack answered ${code} for ${channel}. ${ADVICE.get(code) ?? ""}`;
      return {
        error: text.trim(),
        retry: PASSING_ERRORS.has(code),
        isGeneral: ADVICE.get(code) === NEW_TOKEN,
      };
    }
    return unreachable("Slack", error instanceof slack.WebAPIRequestError ? error.original : undefined);
  }

  function outcome(to: string, request: Promise<Partial<MessageRef>>): Promise<Sent> {
    return request.then(
      ({ channel, ts }) => (channel && ts ? { ref: { channel, ts } } : {}),
      (error) => ({ failure: failureOf(error, to) }),
    );
  }

  async function channelOf(place: Place): Promise<string> {
    if ("channel" in place) return place.channel;
    // A message to a user's id goes to their conversation with the app, whose own id the answer gives.
    return (await client.users.lookupByEmail({ email: place.email })).user?.id ?? "";
  }

  return {
    post(place, message, threadTs) {
      const request = channelOf(place).then((channel) => {
        const fields = { channel, ...message, ...AS_TEXT };
        return client.chat.postMessage(
          threadTs ? { ...fields, thread_ts: threadTs, reply_broadcast: true } : fields,
        );
      });
      return outcome("channel" in place ? place.channel : "a direct message", request);
    },
    update: (ref, message) => outcome(ref.channel, client.chat.update({ ...ref, ...message, parse: "none" })),
  };
}

export async function slackClient(
  { settings }: Runtime,
  secret: SlackSecret,
  signal?: AbortSignal,
): Promise<SlackClient> {
  return secret.mode === "bot"
    ? bot(secret.token, settings.slackApiUrl, signal)
    : incomingWebhook(secret.url, signal);
}
