#!/bin/sh
# Makes an x86-64 MongoDB run under Box64 on Debian arm64, where it takes about a quarter of QEMU's processor time.
# Box64 replaces the allocator and rounds less exactly, so this is for the tests' throwaway data only.
#
#   sh scripts/mongodb-under-box64.sh FOLDER CONDA_PREFIX
#
# The programs become FOLDER/bin/mongod and FOLDER/bin/mongos.
set -eu
sh "$(dirname "$0")/unpack-debian-14.sh" "$1" box64
cd "$1"
cp --archive --link "$2" x64
mkdir bin

# Box64 notes every thread's destructors in one list with no lock, so threads that start together can crash it.
# It never runs them when a thread ends, so this copy of libstdc++ calls a harmless function in place of noting them.
perl -i -pe 's/__cxa_thread_atexit_impl/pack "a24", "getpid"/ge' "$(readlink -f x64/lib/libstdc++.so.6)"

cat >bin/mongod <<'WRAPPER'
#!/bin/sh
self=$(readlink -f "$0")
root=${self%/bin/*}
libraries=$root/usr/lib/aarch64-linux-gnu

export BOX64_LOG=0 BOX64_NOBANNER=1 BOX64_NORCFILES=1 BOX64_DYNACACHE=0 BOX64_AVX=2 BOX64_DYNAREC_CALLRET=1
# Box64 would otherwise put this machine's libraries in the place of MongoDB's newer ones.
export BOX64_LD_LIBRARY_PATH="$root/x64/lib" BOX64_EMULATED_LIBS="$(ls "$root/x64/lib" | grep '\.so\.[0-9]*$' | tr '\n' :)"
# MongoDB's tcmalloc is then never set up, so its background thread must not run,
# and `serverStatus` needs `tcmalloc: 0`.
export BOX64_MALLOC_HACK=2

# On a single core, threads see each other's writes in order, as on x86-64, without slow barriers.
core=$(cut -d ' ' -f 39 /proc/self/stat)
exec taskset --cpu-list "$core" "$libraries/ld-linux-aarch64.so.1" --library-path "$libraries" "$root/usr/bin/box64" \
  "$root/x64/bin/${self##*/}" --setParameter tcmallocEnableBackgroundThread=false "$@"
WRAPPER
chmod +x bin/mongod
cp bin/mongod bin/mongos
