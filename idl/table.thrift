// Records and the Table service, which reads and writes them.

namespace go idl

include "base.thrift"

/** The type of an attribute. */
enum DataType {
  BOOL = 1
  INT8 = 2
  INT16 = 3
  INT32 = 4
  INT64 = 5
  FLOAT = 6
  DOUBLE = 7
  STRING = 8
  BINARY = 9
  RAWBINARY = 10
  BOOL_SET = 100
  INT8_SET = 101
  INT16_SET = 102
  INT32_SET = 103
  INT64_SET = 104
  FLOAT_SET = 105
  DOUBLE_SET = 106
  STRING_SET = 107
  BINARY_SET = 108
}

/** The content of a Datum. FLOAT uses doubleValue and RAWBINARY uses binaryValue. */
union Value {
  1: bool boolValue
  2: i8 int8Value
  3: i16 int16Value
  4: i32 int32Value
  5: i64 int64Value
  6: double doubleValue
  7: string stringValue
  8: binary binaryValue
  9: list<bool> boolSetValue
  10: list<i8> int8SetValue
  11: list<i16> int16SetValue
  12: list<i32> int32SetValue
  13: list<i64> int64SetValue
  14: list<double> doubleSetValue
  15: list<string> stringSetValue
  16: list<binary> binarySetValue
  /** Belongs to export files; the server refuses it. */
  20: bool nullValue
}

/** A value and its type. */
struct Datum {
  1: optional DataType type
  2: optional Value value
}

/** A comparison. */
enum OperatorType {
  EQUAL = 1
  NOT_EQUAL = 2
  GREATER = 3
  GREATER_OR_EQUAL = 4
  LESS = 5
  LESS_OR_EQUAL = 6
}

/**
 * Guards a write. It reads "value operator field": GREATER with the value 10 holds if 10 is
 * greater than what is stored.
 */
struct SimpleCondition {
  1: optional OperatorType operator
  2: optional string field
  3: optional Datum value
  /** Whether the record must exist, or must not. */
  4: optional bool rowExist
}

/** Reads one record by its full key. */
struct GetRequest {
  1: optional string tableName
  2: optional map<string, Datum> keys
  /** What to return. Absent or empty means everything. */
  3: optional list<string> attributes
}

/** The answer to a GetRequest. */
struct GetResult {
  /** Absent if there is no such record. */
  1: optional map<string, Datum> item
}

/** Writes the given attributes of one record and keeps its others. */
struct PutRequest {
  1: optional string tableName
  2: optional map<string, Datum> record
  3: optional SimpleCondition condition
  /** An addition: a condition in the filter language. */
  100: optional string filter
  /** An addition: names the write, so that a repeat within ten minutes gets the first result. */
  101: optional string token
}

/** The answer to a PutRequest. */
struct PutResult {
  /** False only if a condition failed. */
  1: optional bool success
}

/** Adds to integer attributes of one record, atomically. */
struct IncrementRequest {
  1: optional string tableName
  2: optional map<string, Datum> keys
  3: optional map<string, Datum> amounts
  /** An addition, as in PutRequest. */
  101: optional string token
}

/** The values after an increment. */
struct IncrementResult {
  1: optional map<string, Datum> amounts
}

/** Deletes one record, or some of its attributes. */
struct RemoveRequest {
  1: optional string tableName
  2: optional map<string, Datum> keys
  /** Absent means the whole record. An empty list is refused. */
  3: optional list<string> attributes
  4: optional SimpleCondition condition
  /** An addition: a condition in the filter language. */
  100: optional string filter
  /** An addition, as in PutRequest. */
  101: optional string token
}

/** The answer to a RemoveRequest. */
struct RemoveResult {
  /** False only if a condition failed. */
  1: optional bool success
}

/** One operation of a batch or scan action. */
union Request {
  1: GetRequest getRequest
  2: PutRequest putRequest
  3: IncrementRequest incrementRequest
  4: RemoveRequest removeRequest
}

/** The answer to a Request. */
union Result {
  1: GetResult getResult
  2: PutResult putResult
  3: IncrementResult incrementResult
  4: RemoveResult removeResult
}

/** What a scan does with its matches in place of returning them. */
enum ScanOp {
  COUNT = 0
  DELETE = 1
  UPDATE = 2
}

/** A ScanOp and, in a request without table or key, the attributes that it changes. */
struct ScanAction {
  1: optional ScanOp action
  2: optional Request request
}

/** Asks for one page of a key range. */
struct ScanRequest {
  1: optional string tableName
  2: optional string indexName
  /** A key or its leading parts; included. */
  3: optional map<string, Datum> startKey
  /** Excluded if it is a full key; leading parts include all that is under them. */
  4: optional map<string, Datum> stopKey
  5: optional list<string> attributes
  /** A filter. It does not narrow the range. */
  6: optional string condition
  7: optional i32 limit = 10
  8: optional bool reverse = false
  9: optional bool inGlobalOrder = true
  10: optional bool cacheResult = true
  11: optional i32 lookAheadStep = 0
  12: optional ScanAction action
  /** An addition: includes a stopKey that is a full key. */
  100: optional bool includeStop
}

/** One page of a scan. */
struct ScanResult {
  /** The startKey of the next page. Absent at the end. */
  1: optional map<string, Datum> nextStartKey
  2: optional list<map<string, Datum>> records
  /** Whether a quota cut the page short. */
  3: optional bool throttled
  /** An addition: with throttled, the milliseconds after which the quota will have room. */
  100: optional i32 retryAfterMs
}

/** The kind of a batch item. */
enum BatchOp {
  GET = 1
  PUT = 2
  INCREMENT = 3
  REMOVE = 4
}

/** One item of a batch. The action must match the request. */
struct BatchRequestItem {
  1: optional BatchOp action
  2: optional Request request
}

/** From 1 to 100 operations. */
struct BatchRequest {
  1: optional list<BatchRequestItem> items
}

/** The outcome of one item. */
struct BatchResultItem {
  1: optional BatchOp action
  /** Whether the item raised no error. The outcome of its condition is in result. */
  2: optional bool success
  3: optional Result result
  4: optional base.ServiceException serviceException
}

/** The outcomes of a batch, in the order of its items. */
struct BatchResult {
  1: optional list<BatchResultItem> items
  /** An addition, set by groupBatch: whether the writes were made. */
  100: optional bool applied
}

/** A transaction, named by its start timestamp. */
struct Transaction {
  1: i64 startTs
}

/** An addition: one SELECT, or its EXPLAIN. */
struct SqlRequest {
  1: optional string statement
  /** The values of those that are written as :name. */
  2: optional map<string, Datum> parameters
  /** Reads whole tables, to check an answer. */
  3: optional bool noPushDown
}

/** The answer to a SqlRequest. */
struct SqlResult {
  /** Their names are distinct. */
  1: optional list<string> columns
  /** Each has the columns that are not NULL. */
  2: optional list<map<string, Datum>> rows
  3: optional i64 recordsRead
}

/** Where a change stands among those of its source. docs/ingest.md says how two are compared. */
struct SourcePosition {
  /** The source's own order, as up to 64 bytes that sort. */
  1: optional binary order
  /** Unix milliseconds, by the source's clock. */
  2: optional i64 time
  /** Names the partition or file that has brought the change. */
  3: optional i64 feed
  /** The number of its message there, and its own within the message. */
  4: optional i64 offset
  5: optional i32 part
}

/** What a SourceChange does. */
enum SourceAction {
  /** Writes and clears attributes, and creates the record if need be. */
  WRITE = 1
  /** The same, but only if the record exists. */
  AMEND = 2
  DELETE = 3
}

/** An addition: a change that another database has made. */
struct SourceChange {
  1: optional SourceAction action
  /** The key, and the attributes to write. */
  2: optional map<string, Datum> record
  3: optional list<string> cleared
  /** Absent is before all others. */
  4: optional SourcePosition position
}

/** What became of a SourceChange. */
enum SourceOutcome {
  APPLIED = 1
  /** The record has had this change, or a later one. */
  SUPERSEDED = 2
  /** An AMEND has found no record. */
  MISSING = 3
}

/** The answer to applyChanges. */
struct ApplyResult {
  /** Those of the leading changes that the quota had room for. */
  1: optional list<SourceOutcome> outcomes
  /** If some are left, the milliseconds after which the quota will have room. */
  2: optional i32 retryAfterMs
}

// The INT32 attribute in which a scan action reports its matches.
const string SCAN_COUNT = "count"

// An addition: the INT64 entry of a scan's startKey that names the snapshot to read. It is a transaction's startTs.
const string SCAN_SNAPSHOT = "$snapshot"

// An addition: the INT64 entry of a scan's startKey that names the view to read. It comes from openView.
const string SCAN_VIEW = "$view"

// Additions: the details of a RESOURCE_UNAVAILABLE that another transaction has caused, and of one for a snapshot that is gone.
const string WRITE_CONFLICT = "write conflict"
const string SNAPSHOT_TOO_OLD = "snapshot too old"

service TableService extends base.BaseService {
  GetResult get(1: GetRequest request) throws (1: base.ServiceException failure)

  PutResult put(1: PutRequest request) throws (1: base.ServiceException failure)

  IncrementResult increment(1: IncrementRequest request) throws (1: base.ServiceException failure)

  RemoveResult remove(1: RemoveRequest request) throws (1: base.ServiceException failure)

  /** Removes records and has their bytes purged. */
  list<RemoveResult> realRemove(1: list<RemoveRequest> requestList)
      throws (1: base.ServiceException failure)

  ScanResult scan(1: ScanRequest request) throws (1: base.ServiceException failure)

  /** A scan that fills its page even when the quota has run out. */
  ScanResult scanAll(1: ScanRequest request) throws (1: base.ServiceException failure)

  /** Items without conditions on one table. Not atomic. */
  BatchResult batch(1: BatchRequest request) throws (1: base.ServiceException failure)

  /** Puts and removes on one table, each under its own condition. Not atomic. */
  BatchResult batchCheckAndMutate(1: BatchRequest request) throws (1: base.ServiceException failure)

  /** Writes the index entries of a stored record. */
  PutResult putToRebuildIndex(1: PutRequest request) throws (1: base.ServiceException failure)

  /** A batch that runs as many items as the quota allows. */
  BatchResult partialAllowedBatch(1: BatchRequest request) throws (1: base.ServiceException failure)

  /** Items on distinct records of transactional tables, all or none. Conditions are as in groupBatch. */
  BatchResult atomicBatch(1: BatchRequest request) throws (1: base.ServiceException failure)

  Transaction newTransaction() throws (1: base.ServiceException failure)

  GetResult transactionGet(1: Transaction transaction, 2: GetRequest request)
      throws (1: base.ServiceException failure)

  /** atomicBatch, unless the record of any item, a get too, has been written since the transaction began. */
  BatchResult transactionCommit(1: Transaction transaction, 2: BatchRequest request)
      throws (1: base.ServiceException failure)

  /**
   * An addition: items within one entity group of any table, all or none. If a condition fails
   * nothing is written, and each put or remove reports whether its own condition held.
   */
  BatchResult groupBatch(1: BatchRequest request) throws (1: base.ServiceException failure)

  /** An addition. */
  SqlResult sql(1: SqlRequest request) throws (1: base.ServiceException failure)

  /** An addition: up to 1,000 changes, each unless it is superseded. Not atomic, and safe to repeat. */
  ApplyResult applyChanges(1: string tableName, 2: list<SourceChange> changes)
      throws (1: base.ServiceException failure)

  /** An addition: keeps the records of a table without transactions as they are now, for scans. */
  i64 openView(1: string tableName) throws (1: base.ServiceException failure)

  /** An addition. A view that is not scanned for an hour is closed anyway. */
  void closeView(1: string tableName, 2: i64 view) throws (1: base.ServiceException failure)
}
