#!/usr/bin/env bash
# Lays out what both Linux packages hold, as under /usr: prefix.sh ESCARP FOLDER.
set -euo pipefail
escarp=$1 share=$2/share
here=$(dirname "$0")

put() {
    install -D --mode 644 "$1" "$share/$2"
}

install -D --strip "$escarp" "$2/bin/escarp"
put "$here/escarp.desktop" applications/escarp.desktop
put "$here/escarp-mime.xml" mime/packages/escarp.xml
put "$here/../../app/icon/escarp.svg" icons/hicolor/scalable/apps/escarp.svg
put "$here/../../app/icon/escarp.png" icons/hicolor/256x256/apps/escarp.png
"$escarp" completions bash | put /dev/stdin bash-completion/completions/escarp
"$escarp" completions zsh | put /dev/stdin zsh/vendor-completions/_escarp
"$escarp" completions fish | put /dev/stdin fish/vendor_completions.d/escarp.fish
"$escarp" man -o "$share/man/man1"
gzip --best --no-name "$share"/man/man1/*
"$here/../documents.sh" "$share/doc/escarp"
chmod -R u=rwX,go=rX "$2"
