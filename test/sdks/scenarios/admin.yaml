table: t
steps:
  - do: create
    spec: &spec
      attributes: &attributes {g: string, id: int64, s: string, tags: int8_set}
      group: [g]
      hashed: true
      primary: [-id]
      indexes: {by_s: {key: [-s], kind: eager, projections: [tags], unique: true}, lazy: {key: [s], kind: lazy}}
      streams: {log: {view: mutate_log, attributes: [s], retention_seconds: 7200}}
      ttl_seconds: 3600
      read_units: 1000
      write_units: 500
  - {do: create, spec: *spec, fails: Exists}
  - do: describe
    want: !some
      attributes: *attributes
      group: [g]
      hashed: true
      primary: [-id]
      indexes:
        by_s: &by_s {key: [-s], kind: eager, projections: [tags], unique: true, group: [], hashed: false}
        lazy: {key: [s], kind: lazy, projections: [], unique: false, group: [], hashed: false}
      streams: {log: {view: mutate_log, attributes: [s], retention_seconds: 7200}}
      transactional: false
      ttl_seconds: 3600
      read_units: 1000
      write_units: 500
  - {do: put, record: &first {g: a, id: 1, s: x}}
  - {do: put, record: {g: a, id: 2, s: x}, fails: Exists}
  - {do: put, record: &second {g: b, id: 1, s: x}}

  # A change leaves alone what it does not name, and returns when its jobs are done.
  - do: alter
    change:
      add_attributes: {n: int32}
      add_indexes: {all: {key: [id], kind: global, group: [s], hashed: true}}
      drop_indexes: [lazy]
      add_streams: {keys: {view: keys_only}}
      drop_streams: [log]
      write_units: 700
  - {do: scan, index: all, prefix: {s: x}, want: [*first, *second]}
  - do: describe
    want: !some
      indexes: {by_s: *by_s, all: {key: [id], kind: global, projections: [], unique: false, group: [s], hashed: true}}
      streams: {keys: !some {view: keys_only, attributes: []}}
      transactional: true
      ttl_seconds: 3600
      read_units: 1000
      write_units: 700
  - {do: alter, change: {add_indexes: {all: {key: [s]}}}, fails: Exists, says: all}
  - {do: alter, change: {drop_indexes: [lazy]}, fails: Invalid, says: lazy}
  - {do: alter, change: {add_indexes: {one: {key: [s], kind: global, unique: true}}}, fails: JobFailed}
  - {do: alter, change: {drop_attributes: [n], drop_streams: [keys], ttl_seconds: 0}}
  - {do: describe, want: !some {attributes: *attributes, streams: {}, ttl_seconds: 0}}
  - {do: verify, want: !some {records: 2, faults: 0}}

  - {do: disable}
  - {do: is_disabled, want: true}
  - {do: get, key: {g: a, id: 1}, fails: TableUnavailable}
  - {do: enable}
  - {do: snapshot, snapshot: both}
  - {do: remove, key: {g: b, id: 1}}
  - {do: restore, snapshot: both, to: earlier}
  - {do: scan, table: earlier, want: [*first, *second]}
  - {do: back_up, place: backup}
  - {do: restore_backup, table: copy, place: backup}
  - {do: rename, table: copy, to: renamed}
  - {do: scan, table: renamed, want: [*first]}
  - {do: drop}
  - {do: list, want: [earlier, renamed]}
  - {do: restore, dropped: true, to: t}
  - {do: scan, want: [*first]}

  - {do: create, table: plain, spec: {attributes: {id: int64}, primary: [id]}}
  - {do: alter, table: plain, change: {transactional: true}}
  - {do: describe, table: plain, want: !some {group: [], hashed: false, indexes: {}, transactional: true, read_units: 0}}
