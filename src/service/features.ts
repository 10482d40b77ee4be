import { JobRunner } from "../jobs/job-runner.ts";
import { adjustmentFeature } from "./adjustments.ts";
import { auditFeature } from "./audits.ts";
import { backupFeature } from "./backup.ts";
import { boardFeature } from "./boards.ts";
import { bulkFeature } from "./bulk.ts";
import { changeFeature } from "./changes.ts";
import { erasureFeature } from "./erasure.ts";
import type { Feature, Parts } from "./feature.ts";
import { historyFeature } from "./history.ts";
import { jobFeature } from "./jobs.ts";
import { keyFeature } from "./keys.ts";
import { metricFeature } from "./metrics.ts";
import { profileFeature } from "./profiles.ts";
import { rewardFeature } from "./rewards.ts";
import { seasonFeature } from "./seasons.ts";
import { statusFeature } from "./status.ts";
import { upkeepFeature } from "./upkeep.ts";
import { webhookFeature } from "./webhooks.ts";

export async function createFeatures(parts: Parts): Promise<Feature[]> {
  const jobs = await JobRunner.open(parts.engine, parts.placement, parts.stopping);
  return [
    jobFeature(parts, jobs),
    adjustmentFeature(parts),
    historyFeature(parts),
    bulkFeature(parts, jobs),
    boardFeature(parts),
    keyFeature(parts),
    profileFeature(parts),
    changeFeature(parts),
    await seasonFeature(parts),
    rewardFeature(parts),
    await webhookFeature(parts),
    erasureFeature(parts),
    backupFeature(parts),
    auditFeature(parts, jobs),
    upkeepFeature(parts),
    statusFeature(parts),
    metricFeature(parts),
  ];
}
