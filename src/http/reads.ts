import type { Context } from "hono";
import type { Gateway, ReadTarget } from "../engine/gateway.ts";
import { Refusal } from "../rules/refusal.ts";
import { labelOf } from "../rules/season-id.ts";
import { Presenter } from "./presenter.ts";
import type { Grant, Principal } from "./principal.ts";
import { jsonResponse, sharedResponse } from "./responses.ts";
import { headerOf } from "./transport.ts";

interface ViewQuery {
  readonly segment?: ReadTarget["segment"];
  readonly version?: number;
  readonly min_version?: number;
}

export interface ReadCall {
  readonly input: { readonly params: { readonly season: string }; readonly query: ViewQuery };
  readonly principal: Principal;
  readonly grant: Grant;
  readonly context: Context;
}

export function targetOf(grant: Grant, season: string, { segment, version, min_version }: ViewQuery): ReadTarget {
  if ((version ?? min_version) !== undefined && labelOf(season) === undefined) {
    const name = version === undefined ? "min_version" : "version";
    throw new Refusal("invalid_request", `${name} needs a full season id: each season counts its own versions`);
  }
  return { target: season, segment, version, minVersion: min_version, publicOnly: grant.kind === "public" };
}

/** Answers a read with the fields that `query` makes of one version. */
export function answerRead(
  gateway: Gateway,
  { input, principal, grant, context }: ReadCall,
  query: (presenter: Presenter) => string,
  target: ReadTarget = targetOf(grant, input.params.season, input.query),
): Response | Promise<Response> {
  return gateway.read(target, (reading) => {
    const presenter = new Presenter(gateway, grant, reading);
    const fields = query(presenter);
    const json = presenter.answer(fields);
    if (principal.kind !== "anonymous" || context.req.method === "POST") return jsonResponse(json);
    const digest = `${reading.tag.toString(36)}.${presenter.digest(fields)}`;
    return sharedResponse(json, digest, headerOf(context, "if-none-match"));
  });
}
