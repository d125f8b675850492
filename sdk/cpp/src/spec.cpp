#include "spec.h"

#include <algorithm>
#include <limits>

#include "sds/error.h"

namespace sds::detail {
namespace {

std::vector<idl::KeySpec> to_key(const Key& key) {
  std::vector<idl::KeySpec> parts;
  for (const KeyPart& part : key) {
    parts.emplace_back().__set_attribute(part.attribute);
    parts.back().__set_asc(!part.descending);
  }
  return parts;
}

Key from_key(const std::vector<idl::KeySpec>& parts) {
  Key key;
  for (const auto& part : parts) key.emplace_back(part.attribute).descending = !part.asc;
  return key;
}

std::optional<idl::EntityGroupSpec> to_group(const Key& key, bool hashed) {
  if (key.empty() && hashed) throw InvalidError("only an entity group can be hashed");
  if (key.empty()) return std::nullopt;
  idl::EntityGroupSpec group;
  group.__set_attributes(to_key(key));
  group.__set_enableHash(hashed);
  return group;
}

bool is_hashed(const idl::EntityGroupSpec& group) { return !group.attributes.empty() && group.enableHash; }

std::string quoted(const char* kind, const std::string& name) { return kind + (" \"" + name + "\""); }

/// Drops names from their places, and makes sure that the added ones are in none.
template <class Added, class... Places>
void make_room(const char* kind, const Added& added, const Names& dropped, Places&... places) {
  for (const auto& [name, spec] : added) {
    if ((... || places.contains(name))) throw ExistsError("the table already has the " + quoted(kind, name));
  }
  for (const std::string& name : dropped) {
    if ((... + places.erase(name)) == 0) throw InvalidError("the table has no " + quoted(kind, name));
  }
}

void add_index(idl::TableSchema& schema, const std::string& name, const IndexSpec& index) {
  const auto group = to_group(index.group, index.hashed);
  if (index.kind == IndexKind::Global) {
    auto& global = schema.globalSecondaryIndexes[name];
    if (group) global.__set_indexEntityGroup(*group);
    global.__set_indexPrimaryKey(to_key(index.key));
    global.__set_projections(index.projections);
    global.__set_unique(index.unique);
    return;
  }
  if (group) throw InvalidError(quoted("index", name) + " has a group of its own, so its kind must be Global");
  auto& local = schema.secondaryIndexes[name];
  local.__set_indexSchema(to_key(index.key));
  local.__set_consistencyMode(static_cast<idl::SecondaryIndexConsistencyMode::type>(index.kind));
  local.__set_projections(index.projections);
  local.__set_unique(index.unique);
}

}  // namespace

idl::TableSpec apply_change(idl::TableSchema schema, const TableChange& change) {
  make_room("attribute", change.add_attributes, change.drop_attributes, schema.attributes);
  make_room("index", change.add_indexes, change.drop_indexes, schema.secondaryIndexes, schema.globalSecondaryIndexes);
  make_room("stream", change.add_streams, change.drop_streams, schema.streams);
  schema.__isset.attributes = schema.__isset.secondaryIndexes = schema.__isset.globalSecondaryIndexes =
      schema.__isset.streams = true;
  for (const auto& [name, type] : change.add_attributes)
    schema.attributes[name] = static_cast<idl::DataType::type>(type);
  for (const auto& [name, index] : change.add_indexes) add_index(schema, name, index);
  for (const auto& [name, stream] : change.add_streams) {
    auto& wire = schema.streams[name];
    wire.__set_viewType(static_cast<idl::StreamViewType::type>(stream.view));
    wire.__set_attributes(stream.attributes);
    wire.__set_retention(stream.retention.count());
  }
  if (change.enable_transactions) schema.__set_enableTransaction(true);
  if (change.ttl) {
    if (change.ttl->count() < 0 || change.ttl->count() > std::numeric_limits<int>::max())
      throw InvalidError("the TTL is out of range; zero is for ever");
    schema.__set_ttl(static_cast<int>(change.ttl->count()));
  }
  idl::TableSpec spec;
  spec.__set_schema(schema);
  spec.__isset.metadata = spec.metadata.__isset.throughput = true;
  if (change.read_units) spec.metadata.throughput.__set_readCapacity(*change.read_units);
  if (change.write_units) spec.metadata.throughput.__set_writeCapacity(*change.write_units);
  return spec;
}

idl::TableSpec to_wire(const TableSpec& spec) {
  idl::TableSchema schema;
  if (const auto group = to_group(spec.group, spec.hashed)) schema.__set_entityGroup(*group);
  schema.__set_primaryIndex(to_key(spec.primary));
  schema.__set_preSplits(spec.pre_splits);
  return apply_change(std::move(schema), {.add_attributes = spec.attributes,
                                          .add_indexes = spec.indexes,
                                          .add_streams = spec.streams,
                                          .enable_transactions = spec.transactional,
                                          .ttl = spec.ttl,
                                          .read_units = spec.read_units,
                                          .write_units = spec.write_units});
}

TableSpec from_wire(const idl::TableSpec& wire) {
  const idl::TableSchema& schema = wire.schema;
  TableSpec spec{
      .primary = from_key(schema.primaryIndex),
      .group = from_key(schema.entityGroup.attributes),
      .hashed = is_hashed(schema.entityGroup),
      .transactional = schema.enableTransaction,
      .ttl = std::chrono::seconds(std::max(schema.ttl, 0)),
      .read_units = wire.metadata.throughput.readCapacity,
      .write_units = wire.metadata.throughput.writeCapacity,
      .pre_splits = schema.preSplits,
  };
  for (const auto& [name, type] : schema.attributes) spec.attributes[name] = static_cast<Type>(type);
  for (const auto& [name, x] : schema.secondaryIndexes) {
    spec.indexes[name] = {from_key(x.indexSchema), static_cast<IndexKind>(x.consistencyMode), x.projections, x.unique};
  }
  for (const auto& [name, x] : schema.globalSecondaryIndexes) {
    spec.indexes[name] = {from_key(x.indexPrimaryKey),
                          IndexKind::Global,
                          x.projections,
                          x.unique,
                          from_key(x.indexEntityGroup.attributes),
                          is_hashed(x.indexEntityGroup)};
  }
  for (const auto& [name, s] : schema.streams)
    spec.streams[name] = {static_cast<StreamView>(s.viewType), s.attributes, std::chrono::seconds(s.retention)};
  return spec;
}

}  // namespace sds::detail
