import type { Gateway, ReadTarget } from "../engine/gateway.ts";
import { requireSeasonId } from "../rules/season-id.ts";
import type { Answer, HttpRequest } from "./exchange.ts";
import { Presenter } from "./presenter.ts";
import type { Grant, Principal } from "./principal.ts";
import { jsonReply, sharedReply } from "./replies.ts";

interface ViewQuery {
  readonly segment?: ReadTarget["segment"];
  readonly version?: number;
  readonly min_version?: number;
}

export interface ReadCall {
  readonly input: { readonly params: { readonly season: string }; readonly query: ViewQuery };
  readonly principal: Principal;
  readonly grant: Grant;
  readonly request: HttpRequest;
}

export function targetOf(grant: Grant, season: string, { segment, version, min_version }: ViewQuery): ReadTarget {
  if (version !== undefined) requireSeasonId(season, "version");
  if (min_version !== undefined) requireSeasonId(season, "min_version");
  return { target: season, segment, version, minVersion: min_version, publicOnly: grant.kind === "public" };
}

/** Answers a read with the fields that `query` makes of one version. */
export function answerRead(
  gateway: Gateway,
  { input, principal, grant, request }: ReadCall,
  query: (presenter: Presenter) => string | ReadAnswer,
  target: ReadTarget = targetOf(grant, input.params.season, input.query),
): Answer {
  return gateway.read(target, (reading) => {
    const presenter = new Presenter(gateway, grant, reading);
    const made = query(presenter);
    const answer = typeof made === "string" ? new ReadAnswer(made) : made;
    const body = answer.body(presenter);
    if (principal.kind !== "anonymous" || request.method === "POST") return jsonReply(body);
    return sharedReply(body, answer.digest(presenter), request.header("if-none-match"));
  });
}

/** The fields of a read. When it is sent again under the same heading, it is neither encoded nor hashed again. */
export class ReadAnswer {
  readonly fields: string;
  #heading: string | undefined;
  #bytes: Uint8Array<ArrayBuffer> | undefined;
  #digest: string | undefined;

  constructor(fields: string) {
    this.fields = fields;
  }

  body(presenter: Presenter): string | Uint8Array<ArrayBuffer> {
    const heading = presenter.heading();
    if (heading === this.#heading) {
      this.#bytes ??= Buffer.from(presenter.answer(this.fields, heading));
      return this.#bytes;
    }
    this.#heading = heading;
    this.#bytes = this.#digest = undefined;
    return presenter.answer(this.fields, heading);
  }

  /** Call it after `body`. */
  digest(presenter: Presenter): string {
    this.#digest ??= `${presenter.reading.tag.toString(36)}.${presenter.digest(this.fields)}`;
    return this.#digest;
  }
}
