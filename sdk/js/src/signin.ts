// Trading an ID token for an expiring key.
import type { Options, Transport } from "./http.js";
import { AppUserAuthProvider } from "./idl.gen.js";
import { Rpc } from "./rpc.js";

/** The key of one user of an app. Pass it to the constructor of Client. */
export interface Session {
  keyId: string;
  secret: string;
  userId: string;
  /** When calls start to fail with UnauthenticatedError. Sign in again before then. */
  expires: Date;
}

export async function signInThrough<O extends Options>(
  transport: Transport,
  options: O,
  app: string,
  idToken: string,
): Promise<O & Session> {
  const rpc = new Rpc({ ...options, keyId: undefined, secret: undefined, guest: undefined }, transport);
  const {
    secretKeyId = "",
    secretKey = "",
    userId = "",
    expireTime,
  } = await rpc
    .createCredential({
      xiaomiAppId: app,
      appUserAuthProvider: AppUserAuthProvider.OPENID_CONNECT,
      accessToken: idToken,
    })
    .finally(() => transport.close());
  return {
    ...options,
    guest: undefined,
    keyId: secretKeyId,
    secret: secretKey,
    userId,
    expires: new Date(Number(expireTime)),
  };
}
