// The definition of a table as the protocol has it, and back.
#pragma once

#include "sds/idl/schema_types.h"
#include "sds/spec.h"

namespace sds::detail {

idl::TableSpec apply_change(idl::TableSchema schema, const TableChange& change);
idl::TableSpec to_wire(const TableSpec& spec);
TableSpec from_wire(const idl::TableSpec& wire);

}  // namespace sds::detail
