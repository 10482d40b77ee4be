import type { Context } from "hono";
import type { Input, OperationName } from "../contract/operations.ts";
import type { Grant, Principal } from "./principal.ts";

/** A request that has been authorised and validated. */
export interface Call<N extends OperationName = OperationName> {
  readonly name: N;
  readonly input: Input<N>;
  readonly principal: Principal;
  readonly grant: Grant;
  readonly context: Context;
}

export type Handler<N extends OperationName = OperationName> = (call: Call<N>) => Response | Promise<Response>;

/** The operations that are answered on this thread. All others go to the engine's. */
export type Handlers = { readonly [N in OperationName]?: Handler<N> };
