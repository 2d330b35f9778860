#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../.."

unformatted=$(/usr/bin/gofmt -d clients/go)
if [[ -n $unformatted ]]; then
  echo "$unformatted"
  exit 1
fi
scripts/ci/debian-go.sh vet ./...
