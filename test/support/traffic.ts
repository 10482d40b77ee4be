// Clients that write and read through every node of a cluster, and note down what they are told.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { applyPath, insist, topPath } from "./cluster.ts";
import { brokenInvariants, type Transcript } from "./invariants.ts";
import { random } from "./naive.ts";
import { ADMIN_KEY, event, type TestServer, until } from "./server.ts";

const PLAYERS = 40;
const PATIENCE_MS = 2000;
let runs = 0;

export class Traffic {
  /** One board with a single writer, and one that every node writes a part of. */
  readonly whole = `whole${++runs}`;
  readonly split = `split${runs}`;
  /** Why writes were refused. */
  readonly refusals: string[] = [];
  readonly #nodes: TestServer[];
  readonly #next = random(runs);
  readonly #transcripts = new Map(
    [this.whole, this.split].map((board) => [board, { writes: [], reads: [] } as Transcript]),
  );
  readonly #faults: string[] = [];
  #clients: Promise<void>[] = [];
  #state: "running" | "finishing" | "abandoned" = "running";

  readonly #hasCopies: boolean;

  private constructor(nodes: TestServer[], hasCopies: boolean) {
    this.#hasCopies = hasCopies;
    this.#nodes = nodes;
  }

  /** The test may change `nodes` while the traffic runs. */
  static async start(nodes: TestServer[], { hasCopies = false } = {}) {
    const traffic = new Traffic(nodes, hasCopies);
    await insist(nodes[0], "PUT", `/admin/v1/boards/${traffic.whole}`, { operator: "sum" });
    await insist(nodes[1], "PUT", `/admin/v1/boards/${traffic.split}`, { operator: "sum", partitions: 3 });
    traffic.#clients = [...traffic.#transcripts.keys()].flatMap((board) => [
      ...[1, 2, 3].map(() => traffic.#repeat(() => traffic.#write(board))),
      traffic.#repeat(() => traffic.#read(board, traffic.#anyNode())),
    ]);
    onTestFinished(() => traffic.abandon());
    await traffic.flows();
    return traffic;
  }

  /** Waits until both boards have taken more writes than were under way, and have been read again. */
  async flows() {
    const all = [...this.#transcripts.values()];
    const before = all.map(({ writes, reads }) => [writes.length, reads.length]);
    const moved = ({ writes, reads }, i) => writes.length >= before[i][0] + 60 && reads.length >= before[i][1] + 2;
    await until("the traffic to flow", () => all.every(moved) || this.#faults.length > 0, 60);
    expect(this.#faults).toEqual([]);
  }

  /** Lets every write be answered, reads the last version on each node, and checks all that was seen. */
  async check() {
    await this.flows();
    this.#state = "finishing";
    await Promise.all(this.#clients);
    for (const [board, transcript] of this.#transcripts) {
      const last = Math.max(...transcript.writes.map(({ version }) => version));
      for (const node of this.#nodes)
        await until(`version ${last}`, async () => (await this.#read(board, node)) >= last);
      expect(brokenInvariants(transcript)).toEqual([]);
    }
    expect(this.#faults).toEqual([]);
  }

  async abandon() {
    this.#state = "abandoned";
    await Promise.all(this.#clients);
  }

  async #repeat(act: () => Promise<unknown>) {
    for (; this.#state === "running"; await sleep(40)) await act();
  }

  #anyNode() {
    return this.#nodes[this.#next(this.#nodes.length)];
  }

  /** Sends the same events to one node after another until one answers. That node must then show them. */
  async #write(board: string) {
    const events = Array.from({ length: 5 }, () => event(`p${this.#next(PLAYERS)}`, 1 + this.#next(3)));
    for (; this.#state !== "abandoned"; await sleep(100)) {
      const node = this.#anyNode();
      const answer = await this.#send(node, applyPath(board), { events });
      if (!answer) continue;
      const versions = answer.results.map((result) => result.leaderboard_version);
      if (answer.results.some(({ status }) => status !== "applied" && status !== "duplicate"))
        this.#faults.push(JSON.stringify(answer));
      const writes = events.map(({ player_id: player, score }, i) => ({ player, score, version: versions[i] }));
      this.#transcripts.get(board)!.writes.push(...writes);
      const shown = await this.#send(node, topPath(board));
      // With every copy of a partition out of reach, the top is an older one, and says so.
      const isLastKnown = this.#hasCopies && shown?.stale;
      if (shown?.leaderboard_version < Math.max(...versions) && !isLastKnown)
        this.#faults.push("a node hid a write that it answered");
      return;
    }
  }

  async #read(board: string, node: TestServer) {
    const top = await this.#send(node, topPath(board));
    if (!top?.entries.length) return 0;
    const { leaderboard_version: version, total_players: total, entries } = top;
    const player_ids = entries.map((entry) => entry.player_id);
    const ranks = await this.#send(this.#anyNode(), `/v1/seasons/${board}.1/ranks?version=${version}`, { player_ids });
    this.#transcripts.get(board)!.reads.push({ version, total, entries, ranks: ranks?.entries });
    return version;
  }

  /** Undefined if there was no answer, or a refusal that a client must expect. */
  async #send(node: TestServer, path: string, body?) {
    try {
      const response = await fetch(node.url + path, {
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${ADMIN_KEY}` },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(this.#state === "running" ? PATIENCE_MS : 10 * PATIENCE_MS),
      });
      const answer: any = await response.json();
      if (response.ok) return answer;
      // A node keeps no version from before it loaded the season.
      if (answer.code === "version_expired") return undefined;
      if (response.status !== 503 || !response.headers.has("retry-after")) this.#faults.push(JSON.stringify(answer));
      if (path.endsWith(":apply")) this.refusals.push(answer.detail);
    } catch {
      return undefined;
    }
  }
}
