/**
 * Profiles in the catalog. Each is in exactly one document, whose body lists ids and profiles in turn:
 *
 *     a keyed hash of the id    ["ana", {…}]                 a profile that was first written alone
 *     batch/N                   ["bo", {…}, "cy", {…}, …]    profiles that were first written together
 *
 * Batches are numbered as they are made, so a large write appends to the catalog and does not scatter over it. A profile
 * that leaves a batch also leaves a deleted document under its own key, which is how other nodes see it go.
 */
import type { Profile } from "../../rules/access.ts";
import type { Document, DocumentChange } from "../../store/store.ts";

export const PROFILE = "profile";
/** Changing one profile rewrites its whole batch. */
export const PROFILES_PER_DOCUMENT = 16;
/** In place of a batch's number: the profile has a document of its own. */
export const NO_BATCH = 0;

const BATCH_PREFIX = "batch/";

export type Member = readonly [playerId: string, profile: Profile];

export const batchKey = (batch: number): string => BATCH_PREFIX + batch;

export function batchOf(key: string): number {
  return key.startsWith(BATCH_PREFIX) ? Number(key.slice(BATCH_PREFIX.length)) : NO_BATCH;
}

export function membersOf(document: Pick<Document, "body"> | undefined): Member[] {
  const listed = JSON.parse(document?.body ?? "[]") as (string | Profile)[];
  const members: Member[] = [];
  for (let i = 0; i < listed.length; i += 2) members.push([listed[i] as string, listed[i + 1] as Profile]);
  return members;
}

export function profileDocument(key: string, members: readonly Member[]): DocumentChange {
  const listed: (string | Profile)[] = [];
  for (const [playerId, profile] of members) listed.push(playerId, profile);
  return { kind: PROFILE, key, body: listed.length > 0 ? JSON.stringify(listed) : null };
}
