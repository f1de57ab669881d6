#!/bin/sh
# Unpacks Debian's arm64 build of Arm Compute Library into a private folder.
# It needs apt and a Debian mirror among the machine's sources, but not root.
set -eu

stop() {
    echo "make-sysroot.sh: $2" >&2
    exit "$1"
}

usage="usage: sh make-sysroot.sh 20.08|24.11 [FOLDER]"
[ $# = 1 ] || [ $# = 2 ] || stop 2 "$usage"
version=$1
case $version in
20.08) suite=bookworm runtime= ;;
# This build calls newer C and C++ libraries than the machine's compiler may have.
24.11) suite=trixie runtime="libc6-dev libstdc++-14-dev" ;;
*) stop 2 "Debian has no version '$version'; $usage" ;;
esac
cache=${OPTEST_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/optest}
sysroot=$(realpath -m -- "${2:-$cache/acl-$version}")

if grep -qsF "libarm-compute-dev_$version" "$sysroot/arm_compute.ld"; then
    echo "$sysroot already has Arm Compute Library $version"
    exit 0
fi
if [ -e "$sysroot" ] && ! { [ -d "$sysroot" ] && [ -z "$(ls -A "$sysroot")" ]; }; then
    stop 2 "$sysroot is in use; name a new or empty folder"
fi

command -v apt-get >/dev/null || stop 3 "apt-get was not found"
# shellcheck disable=SC2016
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
[ -n "$mirror" ] ||
    stop 3 "apt knows no Debian mirror; run 'apt-get update', or set DEBIAN_MIRROR to one's address"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
[ -f $keyring ] || stop 3 "$keyring was not found; install debian-archive-keyring"

mkdir -p "$(dirname "$sysroot")"
work=$(mktemp -d "$sysroot.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
cd "$work"
mkdir -p lists/partial cache root
: >status
echo "deb [signed-by=$keyring] $mirror $suite main" >sources.list
# The machine's proxy settings still apply. Its hooks, which refresh system caches, must not.
cat >apt.conf <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END

private_apt() {
    apt-get -qq -c apt.conf -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Acquire::Languages=none -o Acquire::GzipIndexes=false \
        -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" \
        -o Dir::Cache="$work/cache" -o Dir::Etc::SourceList="$work/sources.list" \
        -o Dir::Etc::SourceParts=/dev/null "$@" || stop 3 "cannot download from $mirror"
}

echo "Downloading Arm Compute Library $version from Debian $suite"
private_apt update
# shellcheck disable=SC2086
private_apt download libarm-compute-dev $runtime
ls "libarm-compute-dev_$version"* >/dev/null 2>&1 || stop 3 "$suite no longer has version $version"
for package in *.deb; do
    # Apart, so that the C library's headers do not hide the compiler's.
    case $package in
    libarm*) dpkg-deb -x "$package" root ;;
    *) dpkg-deb -x "$package" runtime ;;
    esac
done

# A linker script, so that the manifest names one file for either version. The linker looks for
# its paths beside it. All is linked statically: the program then runs on any AArch64 Linux.
lib=usr/lib/aarch64-linux-gnu
archives="$lib/libarm_compute-static.a $lib/libarm_compute_core-static.a"
if [ -n "$runtime" ]; then
    mv runtime/usr/lib/gcc/*/*/libstdc++.a runtime/$lib/libc.a root/$lib
    mv runtime/$lib/libm-*.a root/$lib/libm.a
    archives="$lib/libarm_compute-static.a $lib/libstdc++.a $lib/libm.a $lib/libc.a -lgcc -lgcc_eh"
fi
printf '/* %s */\nGROUP(%s)\n' "$(echo *.deb)" "$archives" >root/arm_compute.ld
mv -T root "$sysroot"
echo "Made $sysroot"
