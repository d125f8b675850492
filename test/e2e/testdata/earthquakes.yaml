group: [net]
key: [time desc, id]
attributes:
  net: string
  time: int64
  id: string
  updated: int64
  felt: int32
  sig: int32
  nst: int32
  mag: double
  gap: double
  longitude: double
  latitude: double
  depth_km: double
  magType: string
  type: string
  place: string
  status: string
  alert: string
  tsunami: bool
  types: string_set
indexes:
  by_product: [types]
