export * from "./client/index.ts";
export {
  type BackupOptions,
  type BackupPoint,
  type BackupResult,
  backUpToFolder,
  checkBackups,
  listBackups,
} from "./server/backups.ts";
export { type Embedded, type EmbedOptions, open } from "./server/embedded.ts";
