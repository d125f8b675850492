table: a
steps:
  - {do: create, spec: &spec {attributes: {id: int64, n: int64}, primary: [id], transactional: true}}
  - {do: create, table: b, spec: *spec}
  - do: atomic_batch
    steps: [{do: put, table: a, record: {id: 1, n: 100}}, {do: increment, table: b, key: &one {id: 1}, by: {n: 5}}]
    want: [{held: true}, {held: true, record: {n: 5}}]
  - {do: atomic_batch, steps: [{do: remove, table: a, key: *one}, {do: put, table: b, record: *one, exists: false}], fails: ConditionFailed}

  # It reads one snapshot.
  - do: transact
    steps:
      - {do: put, table: a, record: {id: 2, n: 1}, outside: true}
      - {do: get, table: a, key: &two {id: 2}}
      - {do: scan, table: a}
    want: {attempts: 1, read: [null, [{id: 1, n: 100}]]}

  # It runs again if a record that it writes, or has got for update, changes meanwhile.
  - do: transact
    steps:
      - {do: get_for_update, table: a, key: *one}
      - {do: increment, table: a, key: *one, by: {n: 1}, outside: true}
      - {do: increment, table: a, key: *one, by: {n: -30}}
      - {do: increment, table: b, key: *one, by: {n: 30}}
    want: {attempts: 2, read: [{id: 1, n: 101}]}
  - do: transact
    steps:
      - {do: get_for_update, table: b, key: *two}
      - {do: put, table: b, record: *two, outside: true}
      - {do: remove, table: a, key: *two}
    want: {attempts: 2, read: [*two]}

  - {do: transact, steps: [{do: remove, table: b, key: *one}, {do: put, table: a, record: *one, compare: [n, ">", 71]}], fails: ConditionFailed}
  - {do: transact, steps: [{do: remove, table: b, key: *one}, {do: get, table: b, key: *one}], fails: Invalid, says: read first}
  - {do: transact, steps: [{do: remove, table: b, key: *one}, {do: put, table: b, record: *one}], fails: Invalid}
  - {do: scan, want: [{id: 1, n: 71}]}
  - {do: scan, table: b, want: [{id: 1, n: 35}, *two]}
