/** The limits of the API itself; docs/limits.md also lists the engine's. Sizes of text are in UTF-8 bytes. */
export const LIMITS = {
  /** A batch of events or adjustments. */
  batchBodyBytes: 32 * 1024 * 1024,
  /** Any other request. */
  bodyBytes: 2 * 1024 * 1024,
  bodyDepth: 64,
  /** Objects and arrays in a body. */
  bodyContainers: 1_000_000,
  /** Large bodies that one thread holds at once. */
  waitingBodyBytes: 128 * 1024 * 1024,
  batchEvents: 10_000,
  batchAdjustments: 10_000,
  playersPerErasure: 10_000,
  boardsPerEvent: 32,
  idBytes: 128,
  nameBytes: 64,
  scoreTextBytes: 64,
  metadataBytes: 2048,
  evidenceBytes: 8192,
  /** Levels of objects and arrays in metadata and evidence. */
  nesting: 16,
  reasonBytes: 1024,
  displayNameBytes: 256,
  urlBytes: 2048,
  cursorBytes: 1024,
  pageSize: 1000,
  radius: 100,
  playersPerLookup: 1000,
  boardsPerLookup: 1000,
  friends: 5000,
  histogramBuckets: 200,
  segmentNames: 4,
  segmentValues: 5_000_000,
  /** Members that count towards a team's score, where not all do. */
  teamBest: 1000,
  divisions: 32,
  cohortSize: 200,
  columns: 5,
  decimals: 9,
  partitions: 64,
  attempts: 1_000_000,
  bestOf: 100,
  windowDays: 3650,
  bands: 100,
  /** Places with a prize, and ranks with points in a series. */
  places: 10_000,
  seriesSources: 100,
  /** Players in one read of a series' points, and the newest records that are read of each. */
  seriesPlayers: 100,
  seriesRecords: 200,
  rulesets: 100,
  windows: 1000,
  graceSeconds: 30 * 86_400,
  retentionDays: 36_500,
  boardsPerKey: 100,
  boardsPerToken: 32,
  playersPerMatch: 200,
  tokenSeconds: 86_400,
  /** Players listed by a dry run. Its counts cover everyone. */
  dryRunMoves: 1000,
  /** Old ids that merges have given one player. */
  mergedIds: 100,
  webhooks: 100,
  keys: 10_000,
  templates: 1000,
  /** Entries of a live list. */
  liveEntries: 100,
  /** Open live streams on one thread. */
  watchers: 10_000,
} as const;
