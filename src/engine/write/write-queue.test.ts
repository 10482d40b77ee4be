import { expect, test } from "vitest";
import { Refusal } from "../../rules/refusal.ts";
import { FORWARDED_LIMIT, QUEUE_LIMIT, type Ticket, WriteQueue } from "./write-queue.ts";

function fill(queue: WriteQueue, board: string, count: number) {
  const tickets: Ticket[] = [];
  for (let next = queue.join([{ board, count }]); !(next instanceof Refusal); next = queue.join([{ board, count }]))
    tickets.push(next);
  return tickets;
}

test("a flooded board fills the queue, and leaves room only for small writes to others", () => {
  const queue = new WriteQueue(() => 0);
  const tickets = fill(queue, "flooded", 5000);
  expect(queue.waiting).toBe(QUEUE_LIMIT);
  expect(queue.join([{ board: "flooded", count: 1 }])).toMatchObject({ code: "queue_full" });
  expect(queue.join([{ board: "other", count: 5000 }])).toMatchObject({ code: "queue_full" });
  tickets.push(...fill(queue, "quiet", 10));
  expect(queue.waiting).toBe(QUEUE_LIMIT + 100);
  for (const ticket of tickets) queue.leave(ticket);
  expect(queue.waiting).toBe(0);
});

test("requests to many boards fill the queue too, and leave room for a small write to any of them", () => {
  const queue = new WriteQueue(() => 0);
  const demands = Array.from({ length: 1000 }, (_, i) => ({ board: `level-${i}`, count: 5 }));
  const tickets = Array.from({ length: QUEUE_LIMIT / 5000 }, () => queue.join(demands) as Ticket);
  expect(queue.join(demands)).toMatchObject({ code: "queue_full" });
  tickets.push(queue.join([{ board: "level-0", count: 1 }]) as Ticket);
  for (const ticket of tickets) queue.leave(ticket);
  expect(queue.waiting).toBe(0);
});

test("a slow board's backlog settles at about two seconds", () => {
  let now = 0;
  const queue = new WriteQueue(() => now);
  const tickets = fill(queue, "slow", 5000);
  let waited = 0;
  for (let commits = 0; commits < 200; commits++) {
    now += 200;
    const ticket = tickets.shift()!;
    waited = now - ticket.joinedAt;
    queue.leave(ticket);
    tickets.push(...fill(queue, "slow", 5000));
  }
  expect(waited).toBe(2000);
});

test("work that another node has let in joins a full queue, up to a limit of its own", () => {
  const queue = new WriteQueue(() => 0);
  fill(queue, "flooded", 5000);
  while (!(queue.join([{ board: "flooded", count: 5000 }], true) instanceof Refusal));
  expect(queue.waiting).toBe(FORWARDED_LIMIT);
});
