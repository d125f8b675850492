table: t
steps:
  - {do: create, spec: {attributes: {g: string, id: int64, n: int64, s: string}, group: [g], primary: [id], indexes: {by_n: {key: [n], unique: true}}}}
  - {do: alter, change: {add_attributes: {c: int64}}}
  - {do: batch, steps: [], want: []}
  - do: batch
    steps:
      - {do: put, record: {g: a, id: 1, s: one}}
      - {do: increment, key: {g: b, id: 1}, by: {c: 2}}
      - {do: get, key: &a1 {g: a, id: 1}, attributes: [s]}
      - {do: get, key: &a2 {g: a, id: 2}}
      - {do: remove, key: {g: c, id: 1}}
    want: [{held: true}, {held: true, record: {c: 2}}, {held: true, record: {s: one}}, {held: true}, {held: true}]
  - do: batch
    steps: [{do: put, record: *a1, exists: false}, {do: put, record: *a2, exists: false}, {do: remove, key: *a1, attributes: [s], compare: [s, "==", two]}]
    want: [{held: false}, {held: true}, {held: false}]

  - {do: group_batch, steps: [{do: remove, key: *a2}, {do: put, record: *a1, exists: false}], fails: ConditionFailed}
  - {do: group_batch, steps: [{do: remove, key: *a2}, {do: remove, key: {g: b, id: 1}}], fails: Invalid, says: one entity group}
  - do: group_batch
    steps: [{do: remove, key: *a2, exists: true}, {do: increment, key: *a1, by: {c: 1}}, {do: get, key: *a1}]
    want: [{held: true}, {held: true, record: {c: 1}}, {held: true, record: {g: a, id: 1, s: one, c: 1}}]

  # A bulk writer divides what is too large for one request, keeps the order, and stops at each row that is refused.
  - do: bulk
    steps:
      - {do: put, record: {g: d, id: 1, s: &large !repeat [x, 200000]}}
      - {do: put, record: {g: d, id: 2, s: *large, n: 7}}
      - {do: put, record: &undeclared {g: d, id: 3, colour: red}}
      - {do: put, record: {g: d, id: 4, s: *large}}
      - {do: put, record: &duplicate {g: d, id: 5, n: 7}}
      - {do: remove, key: {g: d, id: 1}}
      - {do: put, record: {g: d, id: 1, n: 8}}
    want: [*undeclared, *duplicate]
  - {do: scan, prefix: {g: d}, want: [{g: d, id: 1, n: 8}, {g: d, id: 2, s: *large, n: 7}, {g: d, id: 4, s: *large}]}
