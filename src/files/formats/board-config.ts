import { parseDocument } from "yaml";
import { z } from "zod";
import { name } from "../../contract/common.ts";
import { explain } from "../../contract/parse.ts";
import { boardSettings, type Settings } from "../../contract/settings.ts";
import { quoted } from "./table.ts";

export interface BoardConfig {
  readonly boards: ReadonlyMap<string, Settings>;
  readonly templates: ReadonlyMap<string, Settings>;
}

const named = z.record(name, boardSettings).default({});
const config = z.strictObject({ boards: named, templates: named });

/** Reads and checks a whole file of boards, so that nothing is applied from one that has a mistake. JSON is YAML too. */
export function parseBoardConfig(text: string): BoardConfig {
  const lines = text.split(/\r\n?|\n/);
  const document = parseDocument(lines.join("\n"), { stringKeys: true, merge: true });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    throw new Error(`${problem.message.split(":\n")[0]}: ${quoted(lines[(problem.linePos?.[0].line ?? 1) - 1])}`);
  }
  const value: unknown = document.toJS({ reviver: refuseEmpty });
  const parsed = config.safeParse(value);
  if (!parsed.success) throw new Error(explain(parsed.error, value));
  return {
    boards: new Map(Object.entries(parsed.data.boards)),
    templates: new Map(Object.entries(parsed.data.templates)),
  };
}

/**
 * Refuses a key with no value. A bare `order:` would quietly mean the default, and could rank the board upside down.
 */
function refuseEmpty(key: unknown, value: unknown): unknown {
  if (key === "__proto__") throw new Error("__proto__ cannot be used as a name in this file");
  if (value !== null) return value;
  throw new Error(key === "" ? "the file is empty" : `${key} has no value; give it one ({} for defaults) or remove it`);
}
