import { expect, test } from "vitest";
import { useApi } from "../support/api.ts";
import { eventsOf, idsOf } from "../support/events.ts";

const api = useApi();
const settings = { public: true, league: { divisions: ["bronze", "silver"], size: 2, promote: 1, demote: 1 } };

test("a private player is anonymous in a cohort, and their league is shown only to them", async () => {
  const { read } = await api.board(settings, { shy: 2, bold: 1 });
  await api.profile("shy", { display_name: "Shy", private: true });
  await api.profile("bold", { display_name: "Bold" });
  expect((await read("/players/bold/league", null)).entries).toMatchObject([
    { player_id: null, zone: "promote" },
    { player_id: "bold", profile: { display_name: "Bold" }, zone: "stay" },
  ]);
  const asStranger = (player) => read(`/players/${player}/league`, null).then(({ freshness_seconds, ...rest }) => rest);
  expect(await asStranger("shy")).toEqual(await asStranger("nobody"));
  const own = await read("/players/shy/league", await api.playerToken("shy"));
  expect(own).toMatchObject({ cohort: "bronze-1", total_players: 2, entries: [{ player_id: "shy" }, {}] });
});

test("a league can be read at a version, and needs a key unless it is public", async () => {
  const { read, write, path } = await api.board({ league: settings.league }, { a: 1 });
  await write(api.event("b", 2));
  expect(await read("/players/b/league?version=1")).toMatchObject({ cohort: null, entries: [] });
  expect((await read("/players/a/league?version=1")).entries).toHaveLength(1);
  expect(await api.refusal("GET", `${path}/players/a/league`, undefined, null)).toEqual([401, "unauthorized"]);
});

test("a stream follows a player to their seat, through their cohort's changes, and into the next season", async () => {
  const { name, write } = await api.board(settings, { a: 1 });
  const stream = await eventsOf(await api.open("GET", `/v1/seasons/${name}/players/b/league/live`, undefined, null));
  expect(idsOf(await stream.next())).toEqual([]);
  await write(api.event("b", 2));
  expect(idsOf(await stream.next())).toEqual(["b", "a"]);
  await write(api.event("c", 9));
  await write(api.event("a", 3));
  expect(idsOf(await stream.next())).toEqual(["a", "b"]);
  await api.ok("POST", `/admin/v1/seasons/${name}.1/close`, { grace_seconds: 0 });
  let shown = await stream.next();
  while (!shown.previous) shown = await stream.next();
  expect(shown).toMatchObject({ season_id: `${name}.2`, division: "bronze", previous: { rank: 2 } });
  await stream.close();
});
