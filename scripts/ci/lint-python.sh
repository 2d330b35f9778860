#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../../clients/python"

/usr/bin/black --check --diff --quiet src tests
/usr/bin/flake8 --max-line-length 110 --extend-exclude gen src tests
/usr/bin/mypy --cache-dir /dev/null
