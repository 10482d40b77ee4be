/** The engine's end of the write path. Requests come in batches, end one by one, and are answered in batches again. */
import type { Engine } from "../../engine/engine.ts";
import { releaseResults, type WriteOptions } from "../../engine/gateway.ts";
import { EventBatch } from "../../engine/write/event-batch.ts";
import { packOutcomes, type Result } from "../../engine/write/outcome-batch.ts";
import type { Failure } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { AnswerBatch, WriteBatch } from "./messages.ts";
import { PackedWrites } from "./packed-writes.ts";

export class WriteReceiver {
  readonly #engine: Engine;
  readonly #post: (answers: AnswerBatch) => void;
  readonly #describe: (error: unknown) => Failure;
  #answered: number[] = [];
  readonly #results: (Outcome[] | Failure)[] = [];

  constructor(engine: Engine, post: (answers: AnswerBatch) => void, describe: (error: unknown) => Failure) {
    this.#engine = engine;
    this.#post = post;
    this.#describe = describe;
  }

  take({ firstRequest, events, layout, targets, options }: WriteBatch): void {
    const batch = new EventBatch(events);
    const allOptions = JSON.parse(options) as WriteOptions[];
    for (let at = 0, next = firstRequest; at < layout.length; ) {
      const request = next++;
      const writes = new PackedWrites(batch, layout, targets, at);
      at = writes.end;
      void this.#engine.writer
        .write(writes, allOptions[writes.options])
        .then((results) => this.#answer(request, results));
    }
  }

  /** The next tick comes once every request of the same commit has ended. */
  #answer(request: number, results: Result[]): void {
    if (this.#answered.push(request) === 1) process.nextTick(() => this.#flush());
    for (const result of results.splice(0)) this.#results.push(Array.isArray(result) ? result : this.#describe(result));
  }

  #flush(): void {
    const answers = { answered: this.#answered, outcomes: packOutcomes(this.#results) };
    this.#answered = [];
    releaseResults(this.#results);
    this.#engine.context.home.publisher.flush();
    this.#post(answers);
  }
}
