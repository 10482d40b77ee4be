import { lookup } from "node:dns/promises";
import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import { Webhook } from "standardwebhooks";
import { NOT_PUBLIC, namesPrivateHost, publicLookup, type Resolver } from "./addresses.ts";

export interface Message {
  readonly url: string;
  readonly secret: string;
  readonly id: string;
  readonly sentAt: number;
  readonly body: string;
}

export interface PostOptions {
  readonly allowPrivate: boolean;
  readonly timeoutMs: number;
  readonly stopping: AbortSignal;
}

/** An answer other than 2xx. */
export class Refused extends Error {
  readonly status: number;
  /** 0 if the receiver did not say. */
  readonly retryAfterMs: number;

  constructor(status: number, headers: IncomingHttpHeaders, sentAt: number) {
    super(`the answer was HTTP ${status}`);
    this.status = status;
    const { "retry-after": after = "", date = "" } = headers;
    // A date is by the receiver's clock, which its `Date` header shows.
    const milliseconds = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - (Date.parse(date) || sentAt);
    this.retryAfterMs = Math.max(milliseconds || 0, 0);
  }
}

const systemResolver: Resolver = (hostname) => lookup(hostname, { all: true });

/** Signs and posts one message, and throws unless the answer is 2xx. It follows no redirect and reads no body. */
export function post(message: Message, options: PostOptions, resolver: Resolver = systemResolver): Promise<void> {
  const { secret, id, sentAt, body } = message;
  const { allowPrivate, timeoutMs, stopping } = options;
  return new Promise((resolve, reject) => {
    const url = new URL(message.url);
    if (!allowPrivate && namesPrivateHost(url)) throw new Error(NOT_PUBLIC);
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "user-agent": "rankledger",
        "webhook-id": id,
        "webhook-timestamp": `${Math.floor(sentAt / 1000)}`,
        "webhook-signature": new Webhook(secret).sign(id, new Date(sentAt), body),
      },
      // A pooled socket would skip the lookup.
      agent: false,
      lookup: allowPrivate ? undefined : publicLookup(resolver),
      signal: stopping,
    });
    const timer = setTimeout(() => request.destroy(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    request.on("error", reject).on("close", () => {
      clearTimeout(timer);
      reject(new Error("the connection closed without an answer"));
    });
    request.on("response", (response) => {
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) resolve();
      else reject(new Refused(status, response.headers, sentAt));
      response.destroy();
    });
    request.end(body);
  });
}
