import type { NodeOptions } from "../cluster/node.ts";
import type { ServiceOptions } from "../features/feature.ts";
import type { WorkloadIssuer } from "../http/auth/tokens.ts";
import type { StoreLocation } from "../store/open.ts";
import type { TrustedProxies } from "./trusted-proxies.ts";

export interface EngineConfig extends ServiceOptions {
  readonly location: StoreLocation;
  /** For PostgreSQL. By default, a writer that other nodes reach on loopback. */
  readonly cluster?: NodeOptions;
  readonly adminKey: string;
  /** By default, a 64th of the memory that the process may use. */
  readonly keptVersionBytes?: number;
}

export interface HttpConfig {
  readonly host: string;
  readonly port: number;
  readonly threads: number;
  readonly keepAliveSeconds: number;
  readonly trustedProxies?: TrustedProxies;
  readonly workloadIssuer?: WorkloadIssuer;
  /** Requests a second on one thread, for a player token and for an address with no credential. */
  readonly rateLimit?: number;
}

export type ServerConfig = EngineConfig & HttpConfig;
