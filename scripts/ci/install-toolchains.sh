#!/usr/bin/env bash
# Installs what it takes to generate, lint and test the Python and Go clients.
generators=(protobuf-compiler protobuf-compiler-grpc mypy-protobuf protoc-gen-go protoc-gen-go-grpc)
python=(python3-grpcio python3-protobuf python3-pip python3-setuptools python3-wheel)
python_linters=(black flake8 mypy)
# Left to choose, grpc takes version 1.3 of golang/protobuf, which cannot encode these messages.
go=(golang-go golang-google-grpc-dev golang-google-protobuf-dev golang-github-golang-protobuf-1-5-dev)

exec "$(dirname "$0")/install-debian-packages.sh" "${generators[@]}" "${python[@]}" "${python_linters[@]}" "${go[@]}"
