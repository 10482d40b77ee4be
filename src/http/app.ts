import { type Context, Hono } from "hono";
import { OWNER } from "../contract/operation.ts";
import { type OperationName, ROUTES } from "../contract/routes.ts";
import type { Gateway } from "../engine/gateway.ts";
import { Refusal } from "../rules/refusal.ts";
import { Authenticator, type RateLimits } from "./authenticator.ts";
import { mountConsole } from "./console-files.ts";
import { forward, guardedForwards } from "./forward.ts";
import type { Handler, Handlers } from "./handler.ts";
import { identityHandlers } from "./identity.ts";
import { LiveHub } from "./live-hub.ts";
import { liveHandlers } from "./live-reads.ts";
import { openApiDocument } from "./openapi.ts";
import { Pipeline, type Reporting } from "./pipeline.ts";
import { playerReadHandlers } from "./player-reads.ts";
import { jsonResponse, problemResponse, unsharedHeaders } from "./responses.ts";
import { standingHandlers } from "./standing-reads.ts";
import { Tokens, type WorkloadIssuer } from "./tokens.ts";
import { topHandlers } from "./top.ts";
import { routedPath, routePattern } from "./url.ts";
import { type Intake, writeHandlers } from "./writes.ts";

export interface AppOptions extends Reporting {
  /** The product's version, for the OpenAPI document. */
  readonly version: string;
  /** Takes events in the gateway's place, to count them. */
  readonly intake?: Intake;
  /** Prometheus text. */
  metrics(): Promise<string>;
  /** Ends every live stream when it aborts, and refuses new ones. */
  readonly stopping: AbortSignal;
  /** Holds index.html, embed.html and assets/. */
  readonly consoleFolder?: string;
  readonly workloadIssuer?: WorkloadIssuer;
  readonly rateLimits?: Partial<RateLimits>;
}

export function createApp(gateway: Gateway, options: AppOptions): Hono {
  const tokens = new Tokens(gateway, options.workloadIssuer);
  const authenticator = new Authenticator(gateway, tokens, options.rateLimits);
  const pipeline = new Pipeline(authenticator, options);
  const hub = new LiveHub(gateway, options.stopping, (error) => options.log(error, "live"));
  const handlers: Handlers = {
    ...topHandlers(gateway),
    ...playerReadHandlers(gateway),
    ...standingHandlers(gateway),
    ...liveHandlers(gateway, authenticator, hub),
    ...writeHandlers(options.intake ?? gateway),
    ...identityHandlers(tokens),
    ...guardedForwards(gateway),
  };

  const app = new Hono({ getPath: routedPath });
  for (const name of Object.keys(ROUTES) as OperationName[]) {
    const handler = (handlers[name] as Handler | undefined) ?? ((call) => forward(gateway, call));
    app.on(ROUTES[name].method, routePattern(ROUTES[name].path), pipeline.operation(name, handler));
  }
  mountOperatorRoutes(app, gateway, pipeline, options);
  if (options.consoleFolder) mountConsole(app, options.consoleFolder);
  app.notFound((context) => unrouted(app, context));
  app.onError((error) => pipeline.problem(error, "other"));
  return app;
}

/** For a request that the server could not even make into a `Request`, such as one with a broken Host header. */
export function malformedRequest(error: unknown): Response {
  return problemResponse({ code: "invalid_request", message: `the request is malformed: ${(error as Error).message}` });
}

function mountOperatorRoutes(app: Hono, gateway: Gateway, pipeline: Pipeline, options: AppOptions): void {
  app.get("/healthz", () => jsonResponse('{"status":"alive"}'));
  app.get("/readyz", () => {
    if (options.stopping.aborted || !gateway.ready()) throw new Refusal("unavailable", "the service is not ready");
    return jsonResponse('{"status":"ready"}');
  });
  let openApi: string | undefined;
  app.get("/openapi.json", () => {
    openApi ??= JSON.stringify(openApiDocument(options.version));
    return jsonResponse(openApi);
  });
  const metrics = async (): Promise<Response> =>
    new Response(await options.metrics(), { headers: unsharedHeaders("text/plain; version=0.0.4; charset=utf-8") });
  app.get("/metrics", pipeline.guarded("metrics", OWNER, metrics));
}

/** No route has this method and path. Browsers on other origins are let through to /v1, and to nothing else. */
function unrouted(app: Hono, { req: { method, path } }: Context): Response {
  const allow = ["GET", "POST", "PUT", "DELETE"]
    .filter((other) => app.router.match(other, path)[0].length > 0)
    .join(", ");
  if (allow === "") return problemResponse({ code: "not_found", message: "no such path; /openapi.json lists them" });
  if (method !== "OPTIONS" || !path.startsWith("/v1/")) {
    const response = problemResponse({ code: "invalid_request", message: `this path takes ${allow}` }, 405);
    response.headers.set("allow", allow);
    return response;
  }
  const headers = {
    "access-control-allow-origin": "*",
    "access-control-allow-methods": allow,
    "access-control-allow-headers": "authorization, content-type, if-none-match, last-event-id",
    "access-control-max-age": "86400",
  };
  return new Response(null, { status: 204, headers });
}
