// The entry for Node.js.
import { BaseClient } from "./client.js";
import { loadOptions, type NodeOptions } from "./profile.js";
import { signInThrough, type Session } from "./signin.js";
import { socketTransport } from "./sockets.js";

export * from "./common.js";
export { loadOptions, type NodeOptions };

/** A key and a pool of connections. Make one and share it. */
export class Client extends BaseClient {
  /** Options without a key or a guest are completed by {@link loadOptions}. It does not contact the server. */
  constructor(options: NodeOptions = {}) {
    const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
    const all = options.keyId || options.secret || options.guest ? options : { ...loadOptions(), ...given };
    super(all, socketTransport(all));
  }
}

/** Trades an OpenID Connect ID token for an expiring key of one user of an app, such as "acme/notes". */
export async function signIn(options: NodeOptions, app: string, idToken: string): Promise<NodeOptions & Session> {
  return signInThrough(socketTransport(options), options, app, idToken);
}
