import { playerId } from "../contract/common.ts";
import { explain } from "../contract/parse.ts";
import type { TableSource } from "./formats/read-table.ts";
import { textChunks } from "./formats/text.ts";

/** The different ids in a text with one on each line, exactly as written. Empty lines are passed over, and a bad id fails it. */
export async function readIdList({ bytes, encoding }: TableSource): Promise<string[]> {
  let text = "";
  for await (const chunk of textChunks(bytes, encoding)) text += chunk;
  const playerIds = new Set<string>();
  for (const [i, line] of text.split(/\r\n|\n|\r/).entries()) {
    if (line === "") continue;
    const parsed = playerId.safeParse(line);
    if (!parsed.success) throw new Error(`line ${i + 1}: ${explain(parsed.error, line)}`);
    playerIds.add(parsed.data);
  }
  if (playerIds.size === 0) throw new Error("the file has no ids");
  return [...playerIds];
}
