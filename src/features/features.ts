import { auditFeature } from "./audit/handlers.ts";
import { boardFeature } from "./boards/handlers.ts";
import { seasonFeature } from "./closing/handlers.ts";
import { expiryFeature } from "./expiry/expiry.ts";
import type { Feature, Parts } from "./feature.ts";
import { defineTasks } from "./holders/tasks.ts";
import { jobFeature } from "./jobs/handlers.ts";
import { JobRunner } from "./jobs/job-runner.ts";
import { leagueFeature } from "./leagues/placing.ts";
import { adjustmentFeature } from "./moderation/adjustments.ts";
import { bulkFeature } from "./moderation/bulk/handlers.ts";
import { historyFeature } from "./moderation/history.ts";
import { backupFeature } from "./operations/backup.ts";
import { keyFeature } from "./operations/keys.ts";
import { metricFeature } from "./operations/metrics.ts";
import { statusFeature } from "./operations/status.ts";
import { erasureFeature } from "./players/erasure/handlers.ts";
import { exportFeature } from "./players/export/handlers.ts";
import { playerIndexFeature } from "./players/lookup/indexer.ts";
import { mergeFeature } from "./players/merge/handlers.ts";
import { nameSearchFeature } from "./players/name-search.ts";
import { profileFeature } from "./players/profiles.ts";
import { rewardFeature } from "./rewards/handlers.ts";
import { seriesFeature } from "./series/feeder.ts";
import { changeFeature } from "./standings/changes.ts";
import { upkeepFeature } from "./upkeep/chores.ts";
import { webhookFeature } from "./webhooks/handlers.ts";

export async function createFeatures(parts: Parts): Promise<Feature[]> {
  defineTasks(parts.engine);
  const jobs = await JobRunner.open(parts.engine, parts.placement, parts.stopping);
  return [
    jobFeature(parts, jobs),
    adjustmentFeature(parts),
    historyFeature(parts),
    bulkFeature(parts, jobs),
    boardFeature(parts),
    keyFeature(parts),
    profileFeature(parts),
    nameSearchFeature(parts),
    mergeFeature(parts),
    changeFeature(parts),
    await seasonFeature(parts),
    leagueFeature(parts),
    seriesFeature(parts),
    expiryFeature(parts),
    rewardFeature(parts),
    await webhookFeature(parts),
    exportFeature(parts),
    playerIndexFeature(parts),
    erasureFeature(parts),
    backupFeature(parts),
    auditFeature(parts, jobs),
    upkeepFeature(parts),
    statusFeature(parts),
    metricFeature(parts),
  ];
}
