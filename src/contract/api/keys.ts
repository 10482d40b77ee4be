import { z } from "zod";
import { boardPattern, idText, list, nullsAbsent, timeText } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { CREATED, JSON_OK, type Operations, OWNER, ROLES } from "../operation.ts";
import { idParams } from "../parameters.ts";
import { deleted } from "./boards.ts";

const role = z.enum(ROLES);
const holder = z.object({ name: z.string(), roles: z.array(role), boards: z.array(z.string()).optional() });
const key = holder.extend({ id: z.string(), created_at: timeText }).meta({ title: "Key" });
export type Key = z.output<typeof key>;

export const keyOperations = {
  createKey: {
    ...CREATED,
    summary: "Create an API key",
    access: OWNER,
    body: nullsAbsent(
      z.strictObject({
        name: idText.describe("The ledger records this as the writer or author."),
        roles: list(role, 1, ROLES.length),
        boards: list(boardPattern, 1, LIMITS.boardsPerKey).optional(),
      }),
    ),
    response: key.extend({ key: z.string().describe("The secret. It is shown only here.") }),
  },
  listKeys: {
    ...JSON_OK,
    summary: "List the API keys, without their secrets",
    access: OWNER,
    response: z.object({ keys: z.array(key) }),
  },
  revokeKey: { ...JSON_OK, summary: "Revoke an API key", access: OWNER, params: idParams, response: deleted },
  whoami: {
    ...JSON_OK,
    summary: "Show the caller's name, roles and boards",
    access: { roles: ROLES },
    response: holder,
  },
} satisfies Operations;
