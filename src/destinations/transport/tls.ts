import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { z } from "zod";
import type { InferSecrets, SettingProblem } from "../../common/settings.ts";

/** The non-default TLS options of one destination. */
export interface TlsOptions {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly rejectUnauthorized: boolean;
}

type TlsSettings = InferSecrets<typeof TLS_SECRETS> & { readonly tls_skip_verify: boolean };

function throwsError(check: () => unknown): boolean {
  try {
    check();
    return false;
  } catch {
    return true;
  }
}

function createPemSetting(description: string, parse: (text: string) => unknown) {
  const message = `expected ${description} in PEM form; for a path, add _file to the key`;
  return {
    isRequired: false,
    validate: (text: string) => (throwsError(() => parse(text)) ? message : undefined),
  } as const;
}

const CERTIFICATE = createPemSetting("a certificate", (text) => new X509Certificate(text));

export const TLS_SHAPE = { tls_skip_verify: z.boolean().default(false) };
export const TLS_SECRETS = {
  tls_ca: CERTIFICATE,
  tls_cert: CERTIFICATE,
  tls_key: createPemSetting("a private key without a passphrase", createPrivateKey),
} as const;

export function validateTls(settings: TlsSettings): SettingProblem[] {
  const { tls_ca, tls_cert, tls_key, tls_skip_verify } = settings;
  if (tls_ca && tls_skip_verify)
    return [["tls_skip_verify", "disables the verification that tls_ca configures; set only one of them"]];
  if (tls_cert && !tls_key) return [["tls_key", "is missing; tls_cert requires it"]];
  if (tls_key && !tls_cert) return [["tls_cert", "is missing; tls_key requires it"]];
  const isMismatch = tls_key && throwsError(() => createSecureContext(createTlsOptions(settings)));
  return isMismatch ? [["tls_key", "is not the key of tls_cert"]] : [];
}

/** Returns undefined if no TLS setting is set. */
export function createTlsOptions(settings: TlsSettings): TlsOptions | undefined {
  const { tls_ca, tls_cert, tls_key, tls_skip_verify } = settings;
  if (!tls_ca && !tls_cert && !tls_skip_verify) return undefined;
  return {
    ca: tls_ca?.reveal(),
    cert: tls_cert?.reveal(),
    key: tls_key?.reveal(),
    rejectUnauthorized: !tls_skip_verify,
  };
}
