export * from "./client/index.ts";
export { type Embedded, type EmbedOptions, open } from "./server/embedded.ts";
