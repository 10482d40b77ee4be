import type { ClientOptions } from "../../src/client/index.ts";
import { keepDigits } from "../format/exact-number.ts";

/** No retries: a page shows a failure at once, and its own polling tries again. */
export const CONNECTION: ClientOptions = { url: location.origin, retries: 0, timeoutMs: 10_000, reviver: keepDigits };
