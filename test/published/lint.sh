#!/bin/sh
# Lints and type-checks the Python and Java programs of the tests and examples. The tools go into the user's cache.
set -eu
cd "$(dirname "$0")"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/sds/published-lint
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[ -x "$cache/venv/bin/pip" ] || python3 -m venv "$cache/venv"
"$cache/venv/bin/pip" install --quiet --disable-pip-version-check ruff==0.13.0 mypy==1.18.1
"$cache/venv/bin/ruff" check --no-cache python
"$cache/venv/bin/ruff" format --no-cache --diff python
"$cache/venv/bin/mypy" --config-file python/pyproject.toml --cache-dir "$cache/mypy" python
others="../exchange/python ../../examples/spark"
# shellcheck disable=SC2086 # two folders
{
	"$cache/venv/bin/ruff" check --no-cache --config python/pyproject.toml $others
	"$cache/venv/bin/ruff" format --no-cache --config python/pyproject.toml --diff $others
	"$cache/venv/bin/mypy" --config-file python/pyproject.toml --cache-dir "$cache/mypy" --ignore-missing-imports $others
}

for java in java ../streams/java; do
	output=$(mktemp -d "$work/java.XXXXXX")
	mvn --batch-mode --quiet --file "$java/pom.xml" -Dlint.output="$output" \
		dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$output/jars" checkstyle:check
	javac -Xlint:all -Werror -encoding UTF-8 -cp "$output/jars/*" -d "$output" "$java"/*.java
done
