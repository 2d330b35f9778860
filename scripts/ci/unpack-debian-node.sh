#!/bin/sh
# Unpacks the Node of Debian 14, with its own libraries, into a folder. It becomes FOLDER/bin/node.
#
#   sh scripts/ci/unpack-debian-node.sh FOLDER
set -eu
cd "$1"

mkdir -p apt/lists/partial apt/cache/archives/partial apt/none bin
echo 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian forky main' >apt/sources.list
# With an empty status, apt fetches every library that Node needs.
: >apt/status
private_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/none" \
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt/cache" \
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" "$@"
}
private_apt update
private_apt install --yes --download-only --no-install-recommends nodejs
for archive in apt/cache/archives/*.deb; do dpkg -x "$archive" .; done
rm -rf apt

libraries=$PWD/usr/lib/aarch64-linux-gnu
patchelf --set-interpreter "$libraries/ld-linux-aarch64.so.1" usr/bin/node
patchelf --force-rpath --set-rpath "$libraries" usr/bin/node
mv usr/bin/node bin
