#!/bin/sh
# Regenerates the Go code of this folder from its Thrift files.
set -eu
cd "$(dirname "$0")"

# Other releases of the compiler write different code.
wanted="Thrift version 0.17.0"
if [ "$(thrift --version 2>/dev/null)" != "$wanted" ]; then
	echo "generate.sh: needs $wanted (Debian 12: apt-get install thrift-compiler)" >&2
	exit 1
fi

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
for file in *.thrift; do
	thrift -nowarn --gen go:skip_remote -out "$out" "$file"
done

rm -f ./*.gen.go
for file in "$out"/idl/*.go; do
	name=$(basename "$file" .go)
	case $name in
	GoUnusedProtection__) continue ;; # serves only imports between generated packages
	*-consts) grep -Eq '^(const|var) [A-Z]' "$file" || continue ;;
	esac
	gofmt "$file" >"$name.gen.go"
done
