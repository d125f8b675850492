group: [iso_country]
hash: true
key: [ident, id]
attributes:
  iso_country: string
  ident: string
  id: int64
  filename: string
  name: string
  type: string
  frequency_khz: int32
  latitude_deg: double
  longitude_deg: double
  elevation_ft: int32
  dme_frequency_khz: int32
  dme_channel: string
  dme_latitude_deg: double
  dme_longitude_deg: double
  dme_elevation_ft: int32
  slaved_variation_deg: double
  magnetic_variation_deg: double
  usageType: string
  power: string
  associated_airport: string
indexes:
  by_elevation: [elevation_ft]
