#!/bin/sh
# Regenerates the Thrift code of the SDKs. That of C++ must match the installed library, so CMake generates it.
set -eu
cd "$(dirname "$0")"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each language gets its namespace here, so that the files in idl stay as they are.
for file in ../idl/*.thrift; do
	name=$(basename "$file" .thrift)
	sed "s/^namespace go idl/namespace py sds.idl.$name\nnamespace java sds.idl\nnamespace php Sds.Idl/" "$file" >"$work/$name.thrift"
done
mkdir "$work/py" "$work/java" "$work/php" "$work/json"
for file in "$work"/*.thrift; do
	thrift -nowarn --gen json -out "$work/json" "$file"
	[ "$file" != "$work/auth.thrift" ] || continue # only browsers sign in
	thrift -nowarn --gen py:dynamic,slots -out "$work/py" "$file"
	thrift -nowarn --gen java:generated_annotations=suppress -out "$work/java" "$file"
	thrift -nowarn --gen php -out "$work/php" "$file"
done
find "$work/py" -name '*-remote' -delete

replace() {
	rm -rf "$2"
	mkdir -p "$(dirname "$2")"
	mv "$1" "$2"
}
replace "$work/py/sds/idl" python/src/sds/idl
replace "$work/java/sds/idl" java/src/generated/java/sds/idl
replace "$work/php/Sds/Idl" php/generated
node js/scripts/generate.mjs "$work"/json/*.json >js/src/idl.gen.ts
