#!/usr/bin/env bash
# Runs `go` on the Go client against Debian's library packages, so that no module proxy is needed.
set -euo pipefail

gopath=$(mktemp -d)
trap 'rm -r "$gopath"' EXIT
mkdir "$gopath/src"
ln -s "$(realpath "$(dirname "$0")/../../clients/go")" "$gopath/src/hookline"
cd "$gopath/src/hookline"
GO111MODULE=off GOFLAGS='' CGO_ENABLED=0 GOPATH="$gopath:/usr/share/gocode" /usr/bin/go "$@"
