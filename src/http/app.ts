import type { Status, Traffic } from "../contract/api/status.ts";
import { MONITOR } from "../contract/operation.ts";
import { type OperationName, ROUTES } from "../contract/routes.ts";
import type { Gateway } from "../engine/gateway.ts";
import { Authenticator, type RateLimits } from "./auth/authenticator.ts";
import { identityHandlers } from "./auth/identity.ts";
import { Tokens, type WorkloadIssuer } from "./auth/tokens.ts";
import { taggedBoardHandlers } from "./board-tags.ts";
import { mountConsole } from "./console-files.ts";
import { forward, guardedForwards } from "./forward.ts";
import type { Handler, Handlers } from "./handler.ts";
import { LiveHub } from "./live/live-hub.ts";
import { liveHandlers } from "./live/live-reads.ts";
import { openApiDocument } from "./openapi/document.ts";
import { referencePage, referenceReply } from "./openapi/reference-page.ts";
import { Pipeline, type Reporting } from "./pipeline.ts";
import { leagueHandlers } from "./reads/league-reads.ts";
import { nameReadHandlers } from "./reads/name-reads.ts";
import { playerReadHandlers } from "./reads/player-reads.ts";
import { segmentValueHandlers } from "./reads/segment-values.ts";
import { seriesReadHandlers } from "./reads/series-reads.ts";
import { standingHandlers } from "./reads/standing-reads.ts";
import { teamReadHandlers } from "./reads/team-reads.ts";
import { topHandlers } from "./reads/top.ts";
import { jsonReply, problemReply, unsharedHeaders } from "./replies.ts";
import { Router } from "./router.ts";
import type { Answer, App, HttpRequest, Reply } from "./transport/exchange.ts";
import { type Intake, writeHandlers } from "./writes.ts";

export interface AppOptions extends Reporting {
  /** The product's version, for the OpenAPI document. */
  readonly version: string;
  /** Takes events in the gateway's place, to count them. */
  readonly intake?: Intake;
  /** Prometheus text. */
  metrics(): Promise<string>;
  traffic?(): Traffic;
  /** Ends every live stream when it aborts, and refuses new ones. */
  readonly stopping: AbortSignal;
  /** Holds index.html, embed.html and assets/. */
  readonly consoleFolder?: string;
  readonly workloadIssuer?: WorkloadIssuer;
  readonly rateLimits?: Partial<RateLimits>;
}

export function createApp(gateway: Gateway, options: AppOptions): App {
  const tokens = new Tokens(gateway, options.workloadIssuer, (error) => options.log(error, "jwks"));
  const authenticator = new Authenticator(gateway, tokens, options.rateLimits);
  const pipeline = new Pipeline(authenticator, options);
  const hub = new LiveHub(gateway, options.stopping, (error) => options.log(error, "live"));
  const handlers: Handlers = {
    ...topHandlers(gateway),
    ...playerReadHandlers(gateway),
    ...nameReadHandlers(gateway),
    ...leagueHandlers(gateway),
    ...standingHandlers(gateway),
    ...teamReadHandlers(gateway),
    ...segmentValueHandlers(gateway),
    ...seriesReadHandlers(gateway),
    ...liveHandlers(gateway, authenticator, hub),
    ...writeHandlers(options.intake ?? gateway),
    ...identityHandlers(tokens),
    ...taggedBoardHandlers(gateway),
    ...guardedForwards(gateway),
    async status({ input, principal }) {
      const status = (await gateway.call("status", input, { name: principal.name })) as Status;
      return jsonReply(JSON.stringify({ ...status, traffic: options.traffic?.() }));
    },
  };

  const router = new Router();
  for (const name of Object.keys(ROUTES) as OperationName[]) {
    const handler = (handlers[name] as Handler | undefined) ?? ((call) => forward(gateway, call));
    router.add(ROUTES[name].method, ROUTES[name].path, pipeline.operation(name, handler));
  }
  mountOperatorRoutes(router, gateway, pipeline, options);
  if (options.consoleFolder) mountConsole(router, options.consoleFolder);

  const route = (method: string, request: HttpRequest): Answer => {
    try {
      return router.dispatch(method, request) ?? unrouted(router, request);
    } catch (error) {
      return pipeline.problem(error, "other");
    }
  };
  return (request) => (request.method === "HEAD" ? withoutBody(route("GET", request)) : route(request.method, request));
}

async function withoutBody(answer: Answer): Promise<Reply> {
  const { status, headers, body } = await answer;
  if (body instanceof ReadableStream) body.cancel().catch(() => {});
  return { status, headers, body: null };
}

function mountOperatorRoutes(router: Router, gateway: Gateway, pipeline: Pipeline, options: AppOptions): void {
  router.add("GET", "/healthz", () => jsonReply('{"status":"alive"}'));
  router.add("GET", "/readyz", () => {
    if (!options.stopping.aborted && gateway.ready()) return jsonReply('{"status":"ready"}');
    return problemReply({ code: "unavailable", message: "the service is not ready" });
  });
  // Made on first use, since that takes a few hundred milliseconds.
  let described: { json: string; page: string } | undefined;
  const reference = (): { json: string; page: string } => {
    if (described) return described;
    const document = openApiDocument(options.version);
    described = { json: JSON.stringify(document), page: referencePage(document) };
    return described;
  };
  router.add("GET", "/openapi.json", () => jsonReply(reference().json));
  router.add("GET", "/docs", () => referenceReply(reference().page));
  const metrics = async (): Promise<Reply> => ({
    status: 200,
    headers: unsharedHeaders("text/plain; version=0.0.4; charset=utf-8"),
    body: await options.metrics(),
  });
  router.add("GET", "/metrics", pipeline.guarded("metrics", MONITOR, metrics));
}

/** No route has this method and path. Browsers on other origins are let through to /v1, and to nothing else. */
function unrouted(router: Router, request: HttpRequest): Reply {
  const allow = router.methodsOf(request).join(", ");
  if (allow === "") return problemReply({ code: "not_found", message: "no such path; /openapi.json lists them" });
  if (request.method !== "OPTIONS" || !request.target.startsWith("/v1/")) {
    const reply = problemReply({ code: "invalid_request", message: `this path takes ${allow}` }, 405);
    reply.headers.allow = allow;
    return reply;
  }
  const headers = {
    "access-control-allow-origin": "*",
    "access-control-allow-methods": allow,
    "access-control-allow-headers": "authorization, content-type, if-none-match, last-event-id, rankledger-privacy",
    "access-control-max-age": "86400",
  };
  return { status: 204, headers, body: null };
}
