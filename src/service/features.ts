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
import { profileFeature } from "./profiles.ts";
import { rewardFeature } from "./rewards.ts";
import { seasonFeature } from "./seasons.ts";
import { upkeepFeature } from "./upkeep.ts";
import { webhookFeature } from "./webhooks.ts";

export async function createFeatures(parts: Parts): Promise<Feature[]> {
  const features: Feature[] = [];
  const jobs = await JobRunner.open(parts.engine, parts.placement, parts.stopping);
  features.push(jobFeature(parts, jobs));
  features.push(adjustmentFeature(parts));
  features.push(historyFeature(parts));
  features.push(bulkFeature(parts, jobs));
  features.push(boardFeature(parts));
  features.push(keyFeature(parts));
  features.push(profileFeature(parts));
  features.push(changeFeature(parts));
  features.push(seasonFeature(parts));
  features.push(rewardFeature(parts));
  features.push(await webhookFeature(parts));
  features.push(erasureFeature(parts));
  features.push(backupFeature(parts));
  features.push(auditFeature(parts, jobs));
  features.push(upkeepFeature(parts));
  return features;
}
