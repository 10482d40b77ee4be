import type { Input, OperationName } from "../contract/operations.ts";
import type { Grant, Principal } from "./auth/principal.ts";
import type { Answer, HttpRequest } from "./transport/exchange.ts";

/** A request that has been authorised and validated. */
export interface Call<N extends OperationName = OperationName> {
  readonly name: N;
  readonly input: Input<N>;
  readonly principal: Principal;
  readonly grant: Grant;
  readonly request: HttpRequest;
}

export type Handler<N extends OperationName = OperationName> = (call: Call<N>) => Answer;

/** The operations that are answered on this thread. All others go to the engine's. */
export type Handlers = { readonly [N in OperationName]?: Handler<N> };
