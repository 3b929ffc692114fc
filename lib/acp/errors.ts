/** JSON-RPC errors. Editors show only an error's message, so that holds the cause. */
import { RequestError } from "@agentclientprotocol/sdk";
import { messageOf } from "../failure.ts";

const CODES = {
  request: -32600,
  params: -32602,
  failed: -32603,
  login: -32000,
  missing: -32002,
} as const;

export function rpcError(kind: keyof typeof CODES, message: string): RequestError {
  return new RequestError(CODES[kind], message);
}

/** Anything thrown, as the editor is to get it. The SDK would say only "Internal error". */
export function asRpcError(error: unknown): RequestError {
  return error instanceof RequestError ? error : rpcError("failed", messageOf(error));
}
