#!/bin/sh
# install.sh FOLDER URL installs an SDK from a git URL as its README says, and builds the driver and the example
# in the current folder. Only Go's clone stays, because a program keeps pointing at it.
set -eu

clone=$(mktemp -d)
trap 'rm -rf "$clone"' EXIT
git clone --quiet "$2" "$clone/sds"
package=$clone/sds/sdk/$1

case $1 in
go)
	mv "$clone/sds" _sds
	go mod init app
	go mod edit -require sds@v0.0.0 -replace sds=./_sds
	go get sds/sdk/go
	go build -o driver .
	go build -o example/example ./example
	;;
python)
	python3 -m venv venv
	venv/bin/pip install --quiet --disable-pip-version-check "git+$2#subdirectory=sdk/python"
	;;
js)
	(cd "$package" && npm ci --silent && npm pack --silent --pack-destination "$clone")
	echo '{"private": true}' >package.json
	npm install --silent "$clone"/sds-client-*.tgz playwright-core@1.64
	;;
java)
	mvn --batch-mode --quiet --file "$package/pom.xml" install
	mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=jars
	javac -Xlint:all -Werror -encoding UTF-8 -cp 'jars/*' ./*.java
	;;
php)
	# Debian's php-thrift stands in for Packagist's apache/thrift, so that no further registry is needed.
	mkdir "$clone/thrift"
	cp -R "${SDS_TEST_PHP_THRIFT:-/usr/lib/php}"/[[:upper:]]* "$clone/thrift"
	printf '%s\n' '{"name": "apache/thrift", "version": "0.17.0", "autoload": {"psr-4": {"Thrift\\": ""}}}' >"$clone/thrift/composer.json"
	echo '{}' >composer.json
	export COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_MIRROR_PATH_REPOS=1 COMPOSER_DISABLE_NETWORK=1
	composer config repositories.packagist.org false
	composer config repositories.thrift path "$clone/thrift"
	composer config repositories.sds path "$package"
	composer require --quiet --no-audit sds/client:@dev
	;;
cpp)
	cmake -S "$package" -B "$clone/build" -DCMAKE_INSTALL_PREFIX="$PWD/prefix"
	cmake --build "$clone/build" --target install --parallel 2
	rm -rf "$clone"
	cmake -S . -B build -DCMAKE_PREFIX_PATH="$PWD/prefix"
	cmake --build build --parallel 2
	;;
esac
