table: t
steps:
  - do: create
    spec:
      attributes: {g: string, id: int64, n: int64}
      group: [g]
      primary: [id]
      streams: {images: {}, log: {view: mutate_log}, keys: {view: keys_only}}
  - {do: changes, stream: images, want: !some {changes: []}}
  - {do: put, record: {g: a, id: 1, n: 1}}
  - {do: increment, key: &key {g: a, id: 1}, by: {n: 2}}
  - {do: remove, key: *key}
  - {do: changes, stream: images, follow: 1, want: !some {changes: [!some {record: {g: a, id: 1, n: 1}, deleted: false, mutation: null}]}}
  - do: changes
    stream: images
    positions: !saved positions
    follow: 2
    want: !some {changes: [!some {record: {g: a, id: 1, n: 3}}, !some {record: *key, deleted: true}]}
  - {do: changes, stream: images, positions: !saved positions, want: !some {changes: []}}
  # Asking whether a change follows does not deliver it.
  - {do: changes, stream: images, peek_after: 2, only: [java, cpp]}
  - {do: changes, stream: images, positions: !saved positions, only: [java, cpp], want: !some {changes: [!some {deleted: true}]}}
  - do: changes
    stream: log
    want: !some {changes: [!some {mutation: put}, !some {mutation: increment, amounts: {n: 2}}, !some {mutation: delete, deleted: true}]}
  - {do: changes, stream: keys, want: !some {changes: [!some {record: *key}, !some {record: *key}, !some {record: *key}]}}
  - {do: changes, stream: keys, from_end: true, want: !some {changes: []}}
  - {do: put, record: &other {g: b, id: 2}}
  - {do: changes, stream: keys, positions: !saved positions, follow: 1, want: !some {changes: [!some {record: *other}]}}
  - {do: changes, stream: missing, fails: NotFound}
