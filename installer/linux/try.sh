#!/usr/bin/env bash
# What check.sh does as a user in a clean root: try.sh ESCARP. utm.tif is the demo's DEM in another CRS.
set -euo pipefail
escarp=$1

"$escarp" doctor
"$escarp" render --size 800x450 -o demo.png
"$escarp" render utm.tif --size 800x450 --coords EPSG:4326 --eye -107.10,38.90,5500 --target -107.09,38.96,3600 -o utm.png

height() {
    "$escarp" probe "$@" --coords EPSG:4326 --at -107.05935,38.9460 | grep -o '^[0-9]*'
}
difference=$(($(height) - $(height utm.tif)))
[ "${difference#-}" -le 2 ]

# check.sh presses the key for a screenshot, which is saved once the view is finished.
"$escarp" utm.tif &
for _ in {1..300}; do
    [ ! -f escarp-001.png ] || break
    sleep 1
done
kill $!
mv escarp-001.png window.png
