/** What libpq's `sslmode` and its certificate files mean, as options for Node's TLS. */
import { X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions, PeerCertificate } from "node:tls";
import type { ConnectionSettings } from "./url.ts";

/** The ways to try a host, in order. `false` is without TLS. Files are read each time, so they can be renewed. */
export function tlsAttempts(settings: ConnectionSettings, host: string): (ConnectionOptions | false)[] {
  const trustsSystem = settings.sslrootcert === "system";
  const mode = settings.sslmode ?? (trustsSystem ? "verify-full" : "prefer");
  if (trustsSystem && mode !== "verify-full") throw new Error("sslrootcert=system needs sslmode=verify-full");
  if (mode === "disable" || host.startsWith("/")) return [false];
  const ca = trustsSystem ? undefined : readIfPresent(settings.sslrootcert, "root.crt");
  if (mode.startsWith("verify") && !ca && !trustsSystem) {
    throw new Error(
      `sslmode=${mode} needs the root certificate ${pathOf(settings.sslrootcert, "root.crt")}, which does not exist; ` +
        "name a file with sslrootcert, or trust the public authorities with sslrootcert=system",
    );
  }
  const cert = readIfPresent(settings.sslcert, "postgresql.crt");
  const tls: ConnectionOptions = {
    ca,
    crl: ca && readIfPresent(settings.sslcrl, "root.crl"),
    cert,
    key: cert && readFileSync(pathOf(settings.sslkey, "postgresql.key")),
    passphrase: settings.sslpassword,
    minVersion: settings.ssl_min_protocol_version,
    maxVersion: settings.ssl_max_protocol_version,
    // A root certificate is checked against in every mode, if there is one.
    rejectUnauthorized: trustsSystem || ca !== undefined,
    checkServerIdentity: (_, certificate) => (mode === "verify-full" ? checkName(host, certificate) : undefined),
  };
  if (mode === "allow") return [false, tls];
  return mode === "prefer" ? [tls, false] : [tls];
}

/**
 * Checks the host's name as libpq does. Unlike Node, it also looks for an IP address among the DNS names, and in the
 * common name if the certificate lists no address.
 */
function checkName(host: string, { raw }: PeerCertificate): Error | undefined {
  const certificate = new X509Certificate(raw);
  const subject = certificate.subjectAltName?.includes("IP Address:") ? "never" : "always";
  const matches = isIP(host)
    ? (certificate.checkIP(host) ?? certificate.checkHost(host, { subject, wildcards: false }))
    : certificate.checkHost(host, { partialWildcards: false });
  return matches ? undefined : new Error(`the server's certificate is not for ${host}`);
}

function pathOf(given: string | undefined, defaultName: string): string {
  return given ?? join(homedir(), ".postgresql", defaultName);
}

function readIfPresent(given: string | undefined, defaultName: string): Buffer | undefined {
  const path = pathOf(given, defaultName);
  return existsSync(path) ? readFileSync(path) : undefined;
}
