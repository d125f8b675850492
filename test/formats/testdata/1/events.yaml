group: [user]
hash: true
key: [time desc]
presplits: 2
attributes:
  user: string
  time: int64
  kind: string
  score: double
  tags: string_set
