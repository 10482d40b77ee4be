/** Changes the first player of a partition in the index alone, as a bug would. */
export function plant({ season, partition: { index, head, number: partition } }, change) {
  const after = { ...index.standingOf(index.handleOf(0)), ...change };
  const writers = season.edit();
  writers[partition].apply([{ player: 0, previous: -1, time: 0, after }], head.records - 1);
  const { number, committedAt } = season.versions.newest;
  season.versions.restart(season.versions.at(number - 1));
  season.publish(number, committedAt, writers);
}
