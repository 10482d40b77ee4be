import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch, startServer } from "../support/server.ts";

const PRELOAD = fileURLToPath(new URL("trouble.cjs", import.meta.url));

/** The built product with a `sum` board named arena. `cause` sets the trouble that it has from then on. */
export async function troubledServer() {
  const file = join(scratch(), "trouble.json");
  const cause = (trouble) => {
    writeFileSync(`${file}.new`, JSON.stringify(trouble));
    renameSync(`${file}.new`, file);
  };
  cause({});
  const server = await startServer({ env: { TROUBLE: file, NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}` } });
  await server.board("arena", { operator: "sum" });
  return { ...server, cause };
}
