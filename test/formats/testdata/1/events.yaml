group: [user]
hash: true
key: [time desc]
presplits: 2
ttl: 24000d
attributes:
  user: string
  time: int64
  kind: string
  score: double
  tags: string_set
indexes:
  by_kind:
    key: [kind desc]
    kind: eager
    unique: true
    projections: [score]
  by_score:
    key: [score]
    kind: immutable
  by_tag:
    key: [tags]
    kind: lazy
