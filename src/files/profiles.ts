import { profileChange, type SentProfileChange } from "../contract/api/players.ts";
import { explain } from "../contract/parse.ts";
import { readTable, type TableSource } from "./formats/read-table.ts";
import { BadValue, type Block, type Cell, isBlank, quoted } from "./formats/table.ts";
import { HeaderColumns } from "./guess/header.ts";
import { HEADINGS } from "./guess/vocabulary.ts";
import type { Fault } from "./results.ts";
import { readId, readText } from "./values/cells.ts";

export interface ProfileBlock {
  readonly unit: string;
  readonly profiles: readonly SentProfileChange[];
  readonly faults: readonly Fault[];
}

function findProfileColumns(header: HeaderColumns): (number | undefined)[] {
  const ids = [...HEADINGS.playerId, "id"];
  const usual = [ids, ["display_name", ...HEADINGS.playerName], ["avatar_url", "avatar"], ["private"]];
  return usual.map((names) => header.find(undefined, names));
}

function isProfileHeader(names: readonly string[]): boolean {
  const [player, ...fields] = findProfileColumns(new HeaderColumns(names, []));
  return player !== undefined && fields.some((index) => index !== undefined);
}

/** Reads a table of profiles. An empty cell leaves its field as it is. */
export async function* readProfiles(source: TableSource): AsyncGenerator<ProfileBlock> {
  for await (const block of readTable(source, isProfileHeader)) {
    const header = new HeaderColumns(block.header, []);
    if (!isProfileHeader(block.header)) header.lacks("found no player_id beside display_name, avatar_url or private");
    const columns = findProfileColumns(header);
    const profiles: SentProfileChange[] = [];
    const faults: Fault[] = [];
    for (const { place, cells, fault } of block.rows) {
      try {
        if (fault) throw new BadValue(fault);
        if (!cells.every(isBlank))
          profiles.push(
            profileOf(
              columns.map((index) => cells[index ?? -1]),
              block.format,
            ),
          );
      } catch (error) {
        if (!(error instanceof BadValue)) throw error;
        faults.push({ place, message: error.message });
      }
    }
    yield { unit: block.unit, profiles, faults };
  }
}

function profileOf([player, name, avatar, isPrivate]: readonly Cell[], format: Block["format"]): SentProfileChange {
  const profile = {
    player_id: readId(player, "player", format),
    display_name: readText(name, "name", format),
    avatar_url: readText(avatar, "avatar", format),
    private: readYesOrNo(isPrivate),
  };
  const parsed = profileChange.safeParse(profile);
  if (parsed.success) return parsed.data;
  throw new BadValue(explain(parsed.error, profile));
}

function readYesOrNo(cell: Cell): boolean | undefined {
  if (isBlank(cell)) return undefined;
  const answer = /^(?:(true|yes|y|1)|false|no|n|0)$/i.exec(String(cell).trim());
  if (!answer) throw new BadValue(`private ${quoted(cell)} is neither true nor false`);
  return answer[1] !== undefined;
}
