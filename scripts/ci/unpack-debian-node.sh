#!/bin/sh
# Unpacks the Node of Debian 14, with its own libraries, into a folder. It becomes FOLDER/bin/node.
#
#   sh scripts/ci/unpack-debian-node.sh FOLDER
set -eu
sh "$(dirname "$0")/../unpack-debian-14.sh" "$1" nodejs
cd "$1"

libraries=$PWD/usr/lib/aarch64-linux-gnu
patchelf --set-interpreter "$libraries/ld-linux-aarch64.so.1" usr/bin/node
patchelf --force-rpath --set-rpath "$libraries" usr/bin/node
mkdir bin
mv usr/bin/node bin
