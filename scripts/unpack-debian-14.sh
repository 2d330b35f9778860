#!/bin/sh
# Unpacks a package of Debian 14 into a folder, with every library that it needs. Nothing is installed system-wide.
#
#   sh scripts/unpack-debian-14.sh FOLDER PACKAGE
set -eu
cd "$1"

mkdir -p apt/lists/partial apt/cache/archives/partial apt/none
echo 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian forky main' >apt/sources.list
# With an empty status, apt fetches the libraries that this machine has older versions of.
: >apt/status
private_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/none" \
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt/cache" \
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" "$@"
}
private_apt update
private_apt install --yes --download-only --no-install-recommends "$2"
for archive in apt/cache/archives/*.deb; do dpkg -x "$archive" .; done
rm -rf apt
