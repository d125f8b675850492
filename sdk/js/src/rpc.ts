// Calls, tried again for as long as that is safe.
import * as errors from "./errors.js";
import { Http, type Options, type Transport } from "./http.js";
import * as idl from "./idl.gen.js";
import { decodeReply, encodeCall, type Method, type Reply } from "./thrift.js";

export type Access = "read" | "write" | "write with tokens";

/** Half of the time for which a server knows a token. */
export const REPEAT_MS = 300_000;
const LEAST_ATTEMPT_MS = 250;
const MAX_TIMER_MS = 2 ** 31 - 1;
const UNKNOWN_METHOD = 1;
const ADMIN_READS = /^(get|list|find|describe|read|count|query|verifyBackup)/;

export const sleep = (ms: number): Promise<void> => new Promise((wake) => setTimeout(wake, ms));

/** Returns a source of jittered pauses that double. */
export function pacer(ceiling = 25, most = 2000): (least?: number) => number {
  return (least = 0) => {
    // A quota saves up only one second, so longer pauses than it asks for would waste it.
    const pause = (least ? Math.min(ceiling, 400) : ceiling) * (0.5 + Math.random() / 2);
    ceiling = Math.min(2 * ceiling, most);
    return Math.max(least * (1 + Math.random() / 10), pause);
  };
}

export class Rpc {
  readonly timeoutMs: number;
  readonly transport: Transport;
  readonly #maxAttempts: number;
  readonly #http: Http;

  constructor(options: Options, transport: Transport) {
    [this.timeoutMs, this.#maxAttempts] = [options.timeoutMs ?? 30_000, options.maxAttempts ?? 8];
    if (!(this.timeoutMs > 0 && this.#maxAttempts >= 1))
      throw new errors.InvalidError("timeoutMs and maxAttempts must be positive");
    [this.transport, this.#http] = [transport, new Http(options, transport)];
  }

  table<M extends keyof idl.TableService>(
    access: Access,
    name: M,
    args: idl.TableService[M]["args"],
  ): Promise<idl.TableService[M]["result"]> {
    // A reply that never comes must leave time for a repeat.
    const each = this.timeoutMs / (access !== "write" && this.#maxAttempts > 1 ? 3 : 1);
    return this.#retry(idl.TABLE_SERVICE_PATH, name, idl.TableService[name], args, access, each);
  }

  /** A query may take the whole timeout. */
  sql(request: idl.SqlRequest): Promise<idl.SqlResult> {
    return this.#retry(idl.TABLE_SERVICE_PATH, "sql", idl.TableService.sql, { request }, "read", this.timeoutMs);
  }

  admin<M extends keyof idl.AdminService>(
    name: M,
    args: idl.AdminService[M]["args"],
  ): Promise<idl.AdminService[M]["result"]> {
    return this.#retry(
      idl.ADMIN_SERVICE_PATH,
      name,
      idl.AdminService[name],
      args,
      ADMIN_READS.test(name) ? "read" : "write",
      this.timeoutMs,
    );
  }

  createCredential(oauthInfo: idl.OAuthInfo): Promise<idl.Credential> {
    return this.#retry(
      idl.AUTH_SERVICE_PATH,
      "createCredential",
      idl.AuthService.createCredential,
      { oauthInfo },
      "read",
      this.timeoutMs,
    );
  }

  async #retry<T>(path: string, name: string, method: Method, args: object, access: Access, each: number): Promise<T> {
    const [body, began, nextPause] = [encode(name, method, args), performance.now(), pacer()];
    for (let deadline = began + this.timeoutMs, failures = 0, doubted = false; ;) {
      try {
        const limit = Math.ceil(Math.max(Math.min(each, deadline - performance.now(), MAX_TIMER_MS), 1));
        return decode(name, method, await this.#http.post(path, body, limit)) as T;
      } catch (error) {
        if (!(error instanceof errors.SdsError)) throw error;
        const unanswered = isUnanswered(error);
        doubted ||= unanswered && access !== "read";
        // An earlier part of a batch may have carried the tokens too.
        if (access === "write with tokens") deadline = Math.min(deadline, began + REPEAT_MS);
        const [again, pause] = [unanswered ? access !== "write" : wasTurnedAway(error), nextPause(error.retryAfterMs)];
        failures += error instanceof errors.ThrottledError ? 0 : 1;
        if (
          !again ||
          Math.max(failures, 1) >= this.#maxAttempts ||
          performance.now() + pause > deadline - LEAST_ATTEMPT_MS
        )
          throw verdict(error, doubted);
        await sleep(pause);
      }
    }
  }
}

function encode(name: string, method: Method, args: object): Uint8Array<ArrayBuffer> {
  try {
    return encodeCall(name, method, args);
  } catch (cause) {
    throw new errors.InvalidError(`cannot encode the request: ${String(cause)}`, { cause });
  }
}

function decode(name: string, method: Method, bytes: Uint8Array): unknown {
  let reply: Reply;
  try {
    reply = decodeReply(method, bytes);
  } catch (cause) {
    throw new errors.OutcomeUnknownError(`cannot read the reply: ${String(cause)}`, { cause });
  }
  if (reply.failure) throw errors.fromException(reply.failure);
  if (reply.refusal === UNKNOWN_METHOD) throw new errors.UnsupportedError(`the server does not offer ${name}`);
  if (reply.refusal !== undefined || (reply.success === undefined && method[1] !== "void"))
    throw new errors.OutcomeUnknownError("the reply holds no result");
  return reply.success;
}

const isOneOf = (error: Error, ...kinds: (typeof errors.SdsError)[]): boolean =>
  kinds.some((kind) => error instanceof kind);
const isUnanswered = (error: Error): boolean => isOneOf(error, errors.OutcomeUnknownError, errors.InternalError);

function wasTurnedAway(error: errors.SdsError): boolean {
  const passing =
    isOneOf(error, errors.UnavailableError, errors.ThrottledError) && !isOneOf(error, errors.UntrustedError);
  return passing || error.code === Number(idl.ErrorCode.CLOCK_TOO_SKEWED);
}

/** Once a copy of a write may have landed, only a conflict shows that none has. */
function verdict(error: errors.SdsError, doubted: boolean): errors.SdsError {
  const details = { code: error.code, callId: error.callId, cause: error };
  if (doubted && !isOneOf(error, errors.ConflictError))
    return new errors.OutcomeUnknownError(`the write may have been applied: ${error.message}`, details);
  return isOneOf(error, errors.OutcomeUnknownError) ? new errors.UnavailableError(error.message, details) : error;
}
