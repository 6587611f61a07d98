#!/usr/bin/env bash
# Installs each Linux package in a clean Debian root, and tries it as an ordinary user: check.sh FOLDER.
# The pictures are left in FOLDER/check. It needs root. ARCHIVE_SUITE names another Debian release for the archive.
set -euo pipefail
here=$(dirname "$0")
packages=$(realpath "$1")
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
roots=$(mktemp -d -p /var/tmp)
trap 'rm -r --one-file-system "$roots"' EXIT

# Mounts and processes end with the command.
inside() {
    unshare --mount --pid --fork --root "$root" --mount-proc env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

add() {
    inside apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# start NAME SUITE
start() {
    root=$roots/$1
    debootstrap --variant=minbase "$2" "$root" >/dev/null
    apt-config dump Acquire >"$root/etc/apt/apt.conf.d/host"
    inside apt-get update -qq
    inside useradd --create-home analyst
    cp "$here/try.sh" "$roots/utm.tif" "$root/home/analyst"
}

# The program is tried before anything that it could borrow a library from is installed, and the X server runs outside.
try() {
    local display server
    mkdir -p "$packages/check"
    coproc Xvfb -displayfd 1 -noreset -screen 0 1280x800x24 -ac 2>/dev/null
    server=$COPROC_PID
    read -r display <&"${COPROC[0]}"
    DISPLAY=:$display xdotool search --sync --onlyvisible --name Escarp windowfocus --sync sleep 5 key F12 &
    inside runuser --login analyst --command "DISPLAY=:$display ./try.sh $2" || { kill "$server" && return 1; }
    kill "$server"
    wait
    for picture in "$root"/home/analyst/*.png; do
        cp "$picture" "$packages/check/$1-$(basename "$picture")"
    done
}

gdalwarp -q -t_srs EPSG:26913 -r cubic -dstnodata -9999 "$here/../../data/demo/elk-mountains.tif" "$roots/utm.tif"

desktop-file-validate "$here/escarp.desktop"
lintian --fail-on error,warning "$packages"/escarp_*.deb
start deb "$suite"
cp "$packages"/escarp_*.deb "$root/tmp/escarp.deb"
add /tmp/escarp.deb
try deb escarp

start archive "${ARCHIVE_SUITE:-$suite}"
add libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0
[ -z "$(find "$root/usr" -name 'libgdal*' -o -name proj.db)" ]
mkdir "$root/opt/any folder"
tar --extract --file "$packages"/escarp-*.tar.xz --directory "$root/opt/any folder" --strip-components 1
try archive "'/opt/any folder/bin/escarp'"
echo "Both packages work. Their pictures are in $packages/check."
