#!/usr/bin/env bash
# Builds the portable archive from a Debian system's GDAL and PROJ: archive.sh ESCARP FOLDER.
# It runs wherever glibc and libstdc++ are at least as new as here.
set -euo pipefail
umask 022
here=$(dirname "$0")
name=escarp-$("$here/../version.sh" "$1")-linux-$(uname -m)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
root=$work/$name
licences=$root/share/doc/escarp/libraries

# Every system has these, and its graphics driver would fail on older copies.
systems_own='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|z|zstd|lzma))\.so'

# Copies the licence of the package that a file came from, and names its source.
credit() {
    local file package
    file=$(realpath "$1")
    # With /usr merged, a package may list either path.
    package=$({ dpkg-query --search "$file" || dpkg-query --search "${file#/usr}"; } 2>/dev/null | cut -d ' ' -f 1)
    cp "/usr/share/doc/${package%%:*}/copyright" "$licences/${package%%:*}.txt"
    # shellcheck disable=SC2016
    dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "${package%:}" >>"$work/sources"
}

"$here/prefix.sh" "$1" "$root"
mkdir -p "$root/lib/escarp" "$root/share/escarp" "$licences" "$2"
ldd "$1" | while read -r library arrow path _; do
    if [ "$arrow" = '=>' ] && ! [[ $library =~ $systems_own ]]; then
        install --mode 644 "$path" "$root/lib/escarp/$library"
        credit "$path"
    fi
done
# A search path in each file, where LD_LIBRARY_PATH would reach ffmpeg and the file dialogs too.
patchelf --set-rpath "\$ORIGIN/../lib/escarp" "$root/bin/escarp"
patchelf --set-rpath "\$ORIGIN" "$root"/lib/escarp/*

cp -RL /usr/share/proj /usr/share/gdal "$root/share/escarp"
credit /usr/share/proj/proj.db
credit /usr/share/gdal/gdalvrt.xsd
cp -RL /usr/share/common-licenses "$licences"
{
    echo "The libraries in lib/escarp and the data in share/escarp are from $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release),"
    echo "changed only in their search paths. Some are under the GPL or the LGPL. There, this fetches their sources:"
    echo
    sort --unique "$work/sources" | sed 's/^/apt-get source /'
} >"$licences/SOURCES.txt"

tar --create --use-compress-program 'xz --threads 0' --owner 0 --group 0 --numeric-owner --sort name \
    --file "$2/$name.tar.xz" --directory "$work" "$name"
echo "Wrote $2/$name.tar.xz"
