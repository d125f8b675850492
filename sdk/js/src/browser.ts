// The entry for browsers.
import { BaseClient } from "./client.js";
import { InvalidError, OutcomeUnknownError } from "./errors.js";
import type { Options, Transport } from "./http.js";
import { signInThrough, type Session } from "./signin.js";

export * from "./common.js";

export interface BrowserOptions extends Options {
  /** Accepts the key of an app or a user. Everyone who can load the page can read it and do all that it may. */
  dangerouslyAllowLongLivedKey?: boolean;
}

const SESSION_PREFIX = "U.";

function fetchTransport(): Transport {
  if (!crypto.subtle)
    throw new InvalidError(
      "the page must be served over HTTPS or from localhost, or the browser will not sign requests",
    );
  return {
    repeats: true, // on a kept connection that breaks
    close() {},
    async post(url, headers, body, signal) {
      try {
        const response = await fetch(url, {
          method: "POST",
          headers,
          body,
          signal,
          credentials: "omit",
          redirect: "manual",
        });
        return {
          status: response.status,
          header: (name) => response.headers.get(name) ?? "",
          body: new Uint8Array(await response.arrayBuffer()),
        };
      } catch (cause) {
        throw new OutcomeUnknownError(
          `no answer from ${url}, or this origin is not among its --cors-origins: ${String(cause)}`,
          { cause },
        );
      }
    },
  };
}

/** A key for one endpoint. Make one and share it. */
export class Client extends BaseClient {
  /** Takes what {@link signIn} gives, or the options of a guest. It does not contact the server. */
  constructor(options: BrowserOptions) {
    if (!options.keyId && !options.guest) throw new InvalidError("give the session from signIn, or guest");
    if (options.keyId && !options.keyId.startsWith(SESSION_PREFIX) && !options.dangerouslyAllowLongLivedKey) {
      throw new InvalidError("this key does not expire, and every visitor could read it; use signIn");
    }
    super(options, fetchTransport());
  }
}

/** Trades an OpenID Connect ID token for an expiring key of one user of an app, such as "acme/notes". */
export async function signIn(options: BrowserOptions, app: string, idToken: string): Promise<BrowserOptions & Session> {
  return signInThrough(fetchTransport(), options, app, idToken);
}
