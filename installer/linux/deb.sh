#!/usr/bin/env bash
# Builds the Debian package, for the release that it runs on: deb.sh ESCARP FOLDER.
set -euo pipefail
umask 022
here=$(dirname "$0")
version=$("$here/../version.sh" "$1")
maintainer=${MAINTAINER:-$(git -C "$here" log -1 --format='%an <%ae>')}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
root=$work/debian/escarp
documents=$root/usr/share/doc/escarp

"$here/prefix.sh" "$1" "$root/usr"
{
    cat "$documents/LICENSE"
    printf '\nTHIRD-PARTY.txt has the licences of the code and the fonts that are built in.\n'
    echo "The Apache licence, which many of them name, is also in /usr/share/common-licenses/Apache-2.0."
} >"$documents/copyright"
printf 'escarp (%s) unstable; urgency=medium\n\n  * Built from commit %s.\n\n -- %s  %s\n' "$version" \
    "$(git -C "$here" rev-parse --short HEAD)" "$maintainer" "$(git -C "$here" log -1 --format=%cD)" >"$work/debian/changelog"
gzip --best --no-name <"$work/debian/changelog" >"$documents/changelog.gz"

sed "/^Source:/a Maintainer: $maintainer" "$here/control" >"$work/debian/control"
mkdir -p "$root/DEBIAN" "$2"
(
    cd "$work"
    dpkg-shlibdeps "$root/usr/bin/escarp"
    dpkg-gencontrol -P"$root"
    cd "$root"
    find usr -type f -print0 | sort --zero-terminated | xargs --null md5sum >DEBIAN/md5sums
)
dpkg-deb --root-owner-group --build "$root" "$2"
