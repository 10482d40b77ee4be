import { expect, test } from "vitest";
import { expectView, IndexDriver, random, someRules } from "../../../test/support/index-driver.ts";
import { byBytes, naiveRanking, TINY_LIMITS } from "../../../test/support/naive.ts";
import { tableOf } from "../../../test/support/tables.ts";
import { ownSegment, page } from "../query/queries.ts";
import { INDEX_LIMITS } from "../set/range.ts";
import { VERSION } from "../version.ts";
import { TeamView, ValueList, valuePage } from "./group-views.ts";

const SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const inRegion = (rows, value) => rows.filter((row) => row.region === value);
const regionsOf = (rows) => [...new Set(rows.map((row) => row.region).filter(Boolean))].sort(byBytes);

function naiveTeams(rules, rows) {
  const { best, minMembers } = rules.teams;
  return regionsOf(rows).flatMap((id) => {
    const members = naiveRanking(rules, inRegion(rows, id));
    const counted = members.slice(0, best);
    const sums = rules.columns.map((_, i) => counted.reduce((sum, row) => sum + BigInt(row.score[i]), 0n));
    const score = sums.map((sum) => Number(sum > SAFE ? SAFE : sum < -SAFE ? -SAFE : sum));
    const reachedAt = Math.max(...counted.map((row) => row.reachedAt));
    return members.length < minMembers ? [] : [{ id, score, reachedAt }];
  });
}

test.each(Array.from({ length: 18 }, (_, seed) => seed))("seed %i: values and teams at every version", (seed) => {
  const next = random(seed);
  const teams = { segment: "region", best: [undefined, 1, 3][next(3)], minMembers: 1 + next(4) };
  const rules = { ...someRules(seed), segments: ["region"], teams };
  const limits = [TINY_LIMITS, { ...TINY_LIMITS, directorySlots: 512 }, INDEX_LIMITS][next(3)];
  const driver = new IndexDriver(rules, next, { limits, players: 200, regions: seed % 2 ? 40 : 4 });
  for (let commit = 0; commit < 45; commit++) {
    driver.commitRandom(1 + next(next(2) ? 60 : 3), commit >= 15 && commit < 35 ? 0.95 : 0.1);
    if (next(12) === 0) expect(driver.restore(driver.versions[next(driver.versions.length)])).toBe(true);
    driver.keepVersions(3);
    const version = driver.versions[next(driver.versions.length)];
    const { model, address } = version;
    const { shape } = driver.index;

    const view = new TeamView(shape, address);
    expectView(view, naiveTeams(rules, model));
    for (const team of page(view, { offset: 0 }, 5).entries)
      expect(view.membersOf(team)).toBe(inRegion(model, team.playerId).length);

    const values = regionsOf(model).map((value) => ({ value, players: inRegion(model, value).length }));
    const after = `r${next(40)}`;
    expect(new ValueList(shape, address, "region").count).toBe(values.length);
    expect(valuePage([shape], [address], "region", "", 100)).toEqual(values);
    expect(valuePage([shape], [address], "region", after, 3)).toEqual(
      values.filter(({ value }) => value > after).slice(0, 3),
    );
    expectView(driver.view(version, { name: "region", value: after }), inRegion(model, after));
    if (commit % 9 === 0) {
      const table = tableOf([shape], [address]).rankings;
      expectView(table.teams(), naiveTeams(rules, model));
      for (const team of table.teams().slice(0, 5))
        expect(table.teams().membersOf(team)).toBe(inRegion(model, team.playerId).length);
      expect(table.values("region", after, 3)).toEqual(values.filter(({ value }) => value > after).slice(0, 3));
    }
    for (const { id, region } of model.slice(0, 3))
      expect(ownSegment(driver.view(version), id, "region")?.value).toBe(region || undefined);
  }
  driver.keepVersions(1);
  expect(driver.index.bytes).toBe(driver.pool.usedBytes);
  driver.dispose();
  expect(driver.pool.usedBytes).toBe(0);
});

test.each(Array.from({ length: 12 }, (_, seed) => seed))("seed %i: a league is its divisions, merged", (seed) => {
  const next = random(seed);
  // The driver's regions stand for divisions. Those that the league does not list stay in the season's own ranking.
  const league = { divisions: ["r1", "r0", "r5", "r2", "none"], size: 30, promote: 1, demote: 1 };
  const rules = { ...someRules(seed), segments: ["region", "cohort"], league };
  const limits = seed % 4 === 3 ? INDEX_LIMITS : TINY_LIMITS;
  const driver = new IndexDriver(rules, next, { limits, players: seed % 4 === 3 ? 1200 : 200, regions: 7 });
  for (let commit = 0; commit < 12; commit++) {
    driver.commitRandom(1 + next(seed % 4 === 3 ? 600 : 100), commit >= 6 && commit < 10 ? 0.9 : 0.1);
    if (next(6) === 0) expect(driver.restore(driver.versions.at(-1))).toBe(true);
    driver.keepVersions(3);
    const version = driver.versions[next(driver.versions.length)];
    expectView(driver.view(version), version.model);
    const [ranked, offset] = [naiveRanking(rules, version.model), next(version.model.length + 1)];
    const ids = page(driver.view(version), { offset }, 7).entries.map((entry) => entry.playerId);
    expect(ids).toEqual(ranked.slice(offset, offset + 7).map((row) => row.id));
  }
  driver.dispose();
  expect(driver.pool.usedBytes).toBe(0);
});

test("a page of values adds up the partitions, and keeps each name's values apart", () => {
  const rules = { ...someRules(0), segments: ["region", "clan"] };
  const parts = [
    ["b", "\u{1F600}", "a", "b"],
    ["\uFF5E", "b"],
  ].map((regions) => {
    const driver = new IndexDriver(rules, random(1));
    driver.commit(regions.map((region, i) => ({ id: `p${i}`, score: [1], region })));
    return driver;
  });
  const shapes = parts.map(({ index }) => index.shape);
  const addresses = parts.map(({ versions }) => versions[0].address);
  for (const name of rules.segments) {
    expect(valuePage(shapes, addresses, name, "a", 2)).toEqual([
      { value: "b", players: 3 },
      { value: "\uFF5E", players: 1 },
    ]);
  }
  expect(() => valuePage(shapes, addresses, "guild", "", 2)).toThrow("only region, clan");
});

test("a team's time steps back as its latest members are banned one by one", () => {
  const rules = { ...someRules(8), teams: { segment: "region", minMembers: 1 } };
  const driver = new IndexDriver(rules, random(1));
  const member = (n) => ({ id: `p${n}`, score: [1], reachedAt: n * 2, region: "home" });
  driver.commit(Array.from({ length: 30 }, (_, n) => member(n)));
  for (let n = 29; n > 0; n--) {
    driver.commit([{ ...member(n), banned: true }]);
    const [team] = new TeamView(driver.index.shape, driver.versions.at(-1).address).slice(0, 1);
    expect([team.score, team.reachedAt]).toEqual([[n], (n - 1) * 2]);
  }
});

test("a change of score among 5,000 cohorts copies nothing of theirs", () => {
  const driver = new IndexDriver(someRules(8), random(1), { limits: INDEX_LIMITS, modelled: false });
  const player = (n, score) => ({ id: `p${n}`, score: [score], region: `cohort-${n % 5000}` });
  driver.commit(Array.from({ length: 15_000 }, (_, n) => player(n, n)));
  driver.commit([player(7, 1e6)]);
  const [{ address }, version] = driver.versions;
  const tableOf = (at) => driver.pool.slabs.int(at, VERSION.segmentTable);
  expect(tableOf(version.address)).toBe(tableOf(address));
  const cohort = driver.view(version, { name: "region", value: "cohort-7" });
  expect(cohort.slice(0, 5).map((entry) => entry.playerId)).toEqual(["p7", "p10007", "p5007"]);
});

test.each([0, 1, 2, 3, 4, 5])("seed %i: teams follow erasures, which can change who counts among ties", (seed) => {
  const next = random(seed);
  const rules = { ...someRules(8 + seed), teams: { segment: "region", best: seed % 2 ? 2 : undefined, minMembers: 1 } };
  const driver = new IndexDriver(rules, next, { players: 60, regions: 8 });
  driver.commitRandom(100, 0.1);
  for (const [i, { id }] of driver.versions[0].everyone.slice(0, 30).entries()) driver.erase(id, `${next(10)}-${i}`);
  const check = ({ address, model }) => expectView(new TeamView(driver.index.shape, address), naiveTeams(rules, model));
  driver.versions.forEach(check);
  expect(driver.restore(driver.versions[30])).toBe(true);
  driver.versions.forEach(check);
});
