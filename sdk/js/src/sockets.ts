// HTTP in Node.js. Its fetch takes no CA of its own, and does not say whether a request has left.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import type { TLSSocket } from "node:tls";
import { InvalidError, OutcomeUnknownError, UnavailableError, UntrustedError } from "./errors.js";
import type { Response, Transport } from "./http.js";
import type { NodeOptions } from "./profile.js";

const MAX_REPLY_BYTES = 32 << 20;
/** Shorter than servers' limits: a write that crosses the server's close has an unknown outcome. */
const IDLE_MS = 30_000;

function readAuthorities(path: string): Buffer {
  try {
    const pem = readFileSync(path);
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new InvalidError(`cannot read the CA file ${path}: ${String(cause)}`, { cause });
  }
}

async function read(response: http.IncomingMessage): Promise<Response> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_REPLY_BYTES)
      throw new RangeError(`the reply has more than ${MAX_REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return {
    status: response.statusCode ?? 0,
    header: (name) => String(response.headers[name.toLowerCase()] ?? ""),
    body: Buffer.concat(chunks),
  };
}

export function socketTransport({ endpoint = "", caFile }: NodeOptions): Transport {
  const secure = endpoint.startsWith("https:");
  const protocol = secure ? https : http;
  const agent = new protocol.Agent({
    keepAlive: true,
    timeout: IDLE_MS,
    rejectUnauthorized: true, // whatever NODE_TLS_REJECT_UNAUTHORIZED says
    ca: caFile ? readAuthorities(caFile) : undefined,
  });
  return {
    repeats: false,
    close: () => agent.destroy(),
    async post(url, headers, body, signal) {
      const request = protocol.request(url, {
        method: "POST",
        agent,
        signal,
        headers: { ...headers, "User-Agent": "sds-node" },
      });
      let connected = false;
      request.once("socket", (socket) => {
        connected = !socket.connecting;
        if (!connected) socket.once(secure ? "secureConnect" : "connect", () => (connected = true));
      });
      try {
        return await read(
          await new Promise((resolve, reject) => request.once("response", resolve).on("error", reject).end(body)),
        );
      } catch (error) {
        const cause: unknown = signal.aborted ? signal.reason : error;
        if (connected) throw new OutcomeUnknownError(`no answer from ${url}: ${String(cause)}`, { cause });
        const Kind = (request.socket as TLSSocket | null)?.authorizationError ? UntrustedError : UnavailableError;
        throw new Kind(`cannot connect to ${url}: ${String(cause)}`, { cause });
      }
    },
  };
}
