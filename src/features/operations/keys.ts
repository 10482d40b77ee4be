import { hash } from "node:crypto";
import { LIMITS } from "../../contract/limits.ts";
import type { Answer } from "../../contract/operations.ts";
import type { ApiKey } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import { timeText } from "../../rules/time.ts";
import type { Feature, Parts } from "../feature.ts";

/** A fast hash is enough: a key is 256 random bits, so there is nothing to guess. */
export function keyHash(secret: string): string {
  return hash("sha256", secret);
}

export function keyFeature({ engine: { keys, context } }: Parts): Feature {
  return {
    handlers: {
      async createKey({ body }) {
        await context.catalog.refresh();
        if (keys.size >= LIMITS.keys)
          throw new Refusal("conflict", `there are ${LIMITS.keys} keys, which is the limit`);
        const secret = `rl_${context.randomBytes(32).toString("base64url")}`;
        const key: ApiKey = {
          ...body,
          id: context.randomBytes(8).toString("hex"),
          hash: keyHash(secret),
          createdAt: context.clock(),
        };
        await context.catalog.write([keys.change(key.id, key)]);
        return { ...shown(key), key: secret };
      },
      async listKeys() {
        await context.catalog.refresh();
        return {
          keys: keys
            .values()
            .sort((a, b) => a.createdAt - b.createdAt)
            .map(shown),
        };
      },
      async revokeKey({ params: { id } }) {
        await context.catalog.refresh();
        if (!keys.get(id)) throw new Refusal("not_found", `there is no key ${JSON.stringify(id)}`);
        await context.catalog.write([keys.change(id, undefined)]);
        return { deleted: true };
      },
    },
  };
}

function shown({ id, name, roles, boards, createdAt }: ApiKey): Answer<"listKeys">["keys"][number] {
  return { id, name, roles, boards, created_at: timeText(createdAt) };
}
