import { serverEvents } from "../../src/client/streams.ts";

/** Reads a live stream. `next` gives an event's data with its id, or undefined once the stream has ended. */
export function eventsOf(response) {
  const events = serverEvents(response.body.pipeThrough(new TextDecoderStream()));
  return {
    async next() {
      const { value } = await events.next();
      return value && { id: value.id, ...JSON.parse(value.data) };
    },
    close: () => events.return(undefined),
  };
}

export const idsOf = (answer) => answer.entries.map((entry) => entry?.player_id);
