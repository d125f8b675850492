// The messages of change streams. No method carries them.

namespace go idl

include "table.thrift"

/** The kind of a change in a stream. */
enum MutationType {
  PUT = 1
  DELETE = 2
  INCREMENT = 3
}

/** A stream message: the record after a change. */
struct RecordImage {
  1: optional map<string, table.Datum> record
  2: optional bool rowDeleted
  3: optional i64 timestamp
  4: optional string tableName
}

/** A stream message: the change itself. */
struct MutationLogEntry {
  1: optional map<string, table.Datum> record
  2: optional MutationType type
  3: optional bool rowDeleted
  4: optional i64 timestamp
  5: optional map<string, table.Datum> amounts
  6: optional string tableName
}

/** A stream message: the key of a changed record. */
struct KeysOnlyEntry {
  1: optional map<string, table.Datum> record
  2: optional i64 timestamp
  3: optional string tableName
}
