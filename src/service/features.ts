import { boardFeature } from "./boards.ts";
import { changeFeature } from "./changes.ts";
import type { Feature, Parts } from "./feature.ts";
import { keyFeature } from "./keys.ts";
import { profileFeature } from "./profiles.ts";
import { upkeepFeature } from "./upkeep.ts";

export async function createFeatures(parts: Parts): Promise<Feature[]> {
  const features: Feature[] = [];
  features.push(boardFeature(parts));
  features.push(keyFeature(parts));
  features.push(profileFeature(parts));
  features.push(changeFeature(parts));
  features.push(upkeepFeature(parts));
  return features;
}
