// What Node.js and browsers get alike.
export type { BulkWriter } from "./bulk.js";
export type { Rows } from "./client.js";
export type { Job } from "./jobs.js";
export { compare, exists, notExists, quoteName, where, type Condition, type Filter } from "./conditions.js";
export {
  SdsError,
  NotFoundError,
  ExistsError,
  ConditionFailedError,
  InvalidError,
  TooLargeError,
  QuotaExceededError,
  ThrottledError,
  UnavailableError,
  TableUnavailableError,
  ConflictError,
  SnapshotTooOldError,
  UnsupportedError,
  UnauthenticatedError,
  DeniedError,
  InternalError,
  JobFailedError,
  OutcomeUnknownError,
} from "./errors.js";
export type { Options } from "./http.js";
export * as idl from "./idl.gen.js";
export type { Operation, Result } from "./operations.js";
export type { Page, Query } from "./scan.js";
export type { Session } from "./signin.js";
export type { IndexSpec, KeyPart, StreamSpec, TableChange, TableSpec } from "./spec.js";
export type { Change, Positions, StreamReader } from "./stream.js";
export type { Table } from "./table.js";
export type { Transaction } from "./transaction.js";
export type { Fields, SdsRecord, Value } from "./values.js";
