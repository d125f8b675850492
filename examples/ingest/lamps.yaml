description: A mirror of the MySQL table shop.lamp
key: [sku]
attributes:
  sku: int32
  price: string
  note: string
