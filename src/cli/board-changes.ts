import { readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { type Client, LIMITS, RankledgerError, type Settings } from "../client/index.ts";
import { explain } from "../contract/parse.ts";
import { boardSettings } from "../contract/settings.ts";
import { settingsFields } from "../contract/settings-fields.ts";
import { findBoard } from "./board-lookup.ts";
import { type Run, show } from "./command.ts";
import { tell } from "./terminal/terminal.ts";

type SettingName = keyof Settings;
const SETTING_NAMES = Object.keys(settingsFields.shape) as SettingName[];

/** Settings as flags give them: the schedule is spread over several. */
export type SettingsValues = Partial<Record<SettingName | "every" | "cron" | "windows" | "timezone", unknown>> & {
  readonly private?: boolean;
  readonly unset?: readonly string[];
};

export interface BoardValues extends SettingsValues {
  readonly board: string;
  readonly from?: "next";
  readonly if_match?: string;
}

/** The flags as a JSON Merge Patch. */
function patchFrom(values: SettingsValues): Record<string, unknown> {
  const { every = null, cron = null, windows = null, timezone } = values;
  const unset = (values.unset ?? []).map((name) => name.replaceAll("-", "_") as SettingName);
  const unknown = unset.find((name) => !SETTING_NAMES.includes(name));
  if (unknown !== undefined) throw new Error(`a board has no setting named ${unknown}`);
  const patch = Object.fromEntries(
    SETTING_NAMES.map((name) => [name, values[name] ?? (unset.includes(name) ? null : undefined)]),
  );
  if (every ?? cron ?? windows) patch.schedule = { every, cron, windows, timezone };
  else if (timezone) patch.schedule = { timezone };
  if (values.private) patch.public = false;
  return patch;
}

/** The flags as whole settings, checked. */
export function settingsFrom(values: SettingsValues): Settings {
  const merged = patchFrom(values);
  const parsed = boardSettings.safeParse(merged);
  if (!parsed.success) throw new Error(explain(parsed.error, merged));
  return parsed.data;
}

function changedSettings(before: Settings, after: Settings): SettingName[] {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  return SETTING_NAMES.filter((name) => !isDeepStrictEqual(plain(before[name]), plain(after[name])));
}

/** The API replaces a board's settings whole, which from `create` would quietly reset those not named. */
export async function createBoard(run: Run<BoardValues>): Promise<void> {
  const { board } = run.values;
  const settings = settingsFrom(run.values);
  const existing = await findBoard(run.client, board);
  const changed = existing ? changedSettings(existing, settings) : [];
  if (changed.length > 0) {
    throw new Error(`${board} exists with another ${changed.join(", ")}; change it with: rankledger boards update`);
  }
  show(run, existing ?? (await run.client.putBoard(board, settings)));
}

export async function updateBoard(run: Run<BoardValues>): Promise<void> {
  const { board, from, if_match: given } = run.values;
  // A shell takes the quotes off a tag that is pasted.
  const ifMatch = given && `"${given.replaceAll('"', "")}"`;
  const request = { params: { board }, query: { from }, body: patchFrom(run.values), ifMatch };
  show(run, await run.client.call("patchBoard", request));
}

export interface ApplyValues {
  readonly file: string;
  readonly from?: "next";
  readonly dry_run?: boolean;
}

interface Step {
  readonly kind: "board" | "template";
  readonly name: string;
  readonly action: "create" | "update" | "none" | "refused";
  readonly changes: readonly string[];
}

const PUTS_IN_FLIGHT = 16;

/** Makes the server's boards and templates match a file. What the file does not name is left alone. */
export async function applyConfig(run: Run<ApplyValues>): Promise<void> {
  const { client, values } = run;
  const { parseBoardConfig } = await import("../files/formats/board-config.ts");
  const config = parseBoardConfig(new TextDecoder("utf-8", { fatal: true }).decode(await readFile(values.file)));
  const templates = config.templates.size === 0 ? [] : (await client.call("listTemplates")).templates;
  const known = {
    template: new Map<string, Settings>(templates.map((template) => [template.prefix, template])),
    board: await currentSettings(client, values.from),
  };
  const take = async (kind: Step["kind"], name: string, settings: Settings): Promise<Step> => {
    const before = known[kind].get(name);
    const changes = before ? changedSettings(before, settings) : [];
    const step: Step = { kind, name, action: !before ? "create" : changes.length > 0 ? "update" : "none", changes };
    if (values.dry_run || step.action === "none") return step;
    const put =
      kind === "board"
        ? client.putBoard(name, settings, { from: before && values.from })
        : client.call("putTemplate", { params: { prefix: name }, body: settings });
    return put.then(
      () => step,
      (error) => refused(step, error),
    );
  };
  const steps: Step[] = [];
  for (const kind of ["template", "board"] as const) {
    const wanted = [...config[`${kind}s`]];
    for (let start = 0; start < wanted.length; start += PUTS_IN_FLIGHT) {
      const group = wanted.slice(start, start + PUTS_IN_FLIGHT);
      steps.push(...(await Promise.all(group.map(([name, settings]) => take(kind, name, settings)))));
    }
  }
  show(run, { dry_run: values.dry_run, changes: steps });
}

function refused(step: Step, error: unknown): Step {
  if (!(error instanceof RankledgerError) || ![400, 409].includes(error.status)) throw error;
  tell(`${step.name}: ${error.detail.replace("?from=next", "--from next")}`);
  process.exitCode = 1;
  return { ...step, action: "refused" };
}

async function currentSettings(client: Client, from: "next" | undefined): Promise<Map<string, Settings>> {
  const settings = new Map<string, Settings>();
  for await (const page of client.pages("listBoards", { query: { limit: LIMITS.pageSize } })) {
    for (const board of page.boards) settings.set(board.board, (from && board.next) ?? board);
  }
  return settings;
}
