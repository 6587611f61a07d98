#!/usr/bin/env bash
# Remakes docs/images, by following the tutorial in the real window on a virtual display: screenshots.sh ESCARP.
set -euo pipefail
escarp=$(realpath "$1")
images=$(realpath "$(dirname "$0")/images")
home=$(mktemp -d)
trap 'jobs -p | xargs --no-run-if-empty kill; wait; rm -r "$home"' EXIT
cd "$home"
export XDG_DATA_HOME=$home/data ESCARP_CACHE_DIR=$home/cache
unset WAYLAND_DISPLAY

# keep NAME FFMPEG-INPUT...
keep() {
    ffmpeg -nostdin -loglevel error -y "${@:2}" -frames:v 1 -pix_fmt yuvj444p -q:v 4 "$images/$1.jpg"
}

# Escarp uses next to no CPU once its picture is finished.
rest() {
    local before=-100 ticks
    while ticks=$(awk '{ print $14 + $15 }' "/proc/$window/stat") && [ $((ticks - before)) -gt 25 ]; do
        before=$ticks
        sleep 2
    done
}

shoot() {
    rest
    keep "$1" -f x11grab -draw_mouse 0 -i "$DISPLAY"
}

click() {
    xdotool mousemove "$1" "$2" sleep 0.7 click 1 sleep 1.5
}

press() {
    xdotool key "$1" sleep 1.5
}

# fill X Y TEXT
fill() {
    click "$1" "$2"
    press ctrl+a
    xdotool type -- "$3"
    press Return
}

# render NAME FLAG...
render() {
    "$escarp" render elk.escarp "${@:2}" -o "$1.png"
    keep "$1" -i "$1.png"
}

coproc Xvfb -displayfd 1 -noreset -screen 0 1280x800x24 2>/dev/null
read -r display <&"${COPROC[0]}"
export DISPLAY=:$display
"$escarp" --demo --size 1280x800 &
window=$!
xdotool search --sync --onlyvisible --name Escarp windowfocus --sync
shoot window

press c
fill 1150 131 '38.9425, -107.0568'
fill 1125 161 170
fill 1110 191 312
fill 1110 221 -8
fill 188 613 205
fill 188 665 34
press ctrl+b
shoot camera

press Escape
press 3
click 1066 668
shoot walk

press 1
press f
rest
click 195 47
click 654 372
fill 1150 160 '38.9506, -107.1140'
rest
click 1040 299
shoot viewshed

press Escape
click 19 107
rest
click 930 374
click 1040 163
rest
xdotool mousemove 760 690 sleep 1
shoot profile

press Escape
click 19 107
click 50 488
rest
press ctrl+e
fill 1002 452 'The Elk Mountains'
click 983 481
shoot export

press Escape
press t
click 547 697
click 600 667
rest
click 700 737
shoot film

press ctrl+s
xdotool type elk
press Return
rest
press ctrl+q
wait "$window"

render demo --bookmark 'View 1' --size 1760x800 --set sun.azimuth=245 --set sun.elevation=26
render poster --coords EPSG:4326 --eye -107.135,38.900,9000 --target -107.103,38.962,2900 --size 1280x800 \
    --set items.Viewshed.visible=true --title 'Who can see the mast' --legend --north --scale-bar --credits
hut=(--coords EPSG:4326 --eye '-107.05940,38.94586,2819.2' --target '-107.05935,38.9460,2819' --size 800x450
    --set sun.azimuth=310 --set sun.elevation=40 --set layers.summits.visible=false --set layers.illustrative-trail.visible=false)
render bleeding-off "${hut[@]}" --set look.color_bleeding=false
render bleeding-on "${hut[@]}"

python=$images/../../app/python
ESCARP=$escarp PYTHONPATH=$python/src python3 -B "$python/examples/fleet.py" --no-window --size 1100 620
keep fleet -i fleet.png

"$escarp" save -o 'Elk Mountains.escarp'
ESCARP=$escarp node "$images/../browser-screenshot.mjs" 'Elk Mountains.escarp'
keep browser -i desktop.png -i phone.png -filter_complex '[0]pad=iw+24:color=white[left];[left][1]hstack'

# Ana and Ben join a peer that has no window. The picture is of Ana's window; Ben's is on a second display.
exec {announcements}< <(exec "$escarp" share --json --listen 127.0.0.1:0 --name Office --set look.preset=hillshade)
office=$!
read -r announcement <&"$announcements"
invitation=$(grep -o 'escarp:1:edit:[0-9a-z]*' <<<"$announcement")
exec {displays}< <(exec Xvfb -displayfd 1 -noreset -screen 0 1280x800x24 2>/dev/null)
second_server=$!
read -r bens_display <&"$displays"

# join NAME FLAG...
join() {
    "$escarp" "$invitation" --name "$1" "${@:2}" &
    window=$!
    xdotool search --sync --onlyvisible --name shared windowfocus --sync
    rest
}

export DISPLAY=:$bens_display
join Ben --coords EPSG:4326 --eye -107.135,38.935,4500 --target -107.105,38.955,3300
click 195 47
click 620 450
click 216 181
click 232 277
press ctrl+t
click 1035 130
click 960 420
xdotool type 'Can the mast see this slope?'
press Return
xdotool mousemove 700 340

export DISPLAY=:$display
join Ana
press ctrl+t
click 1120 222
click 1120 250
xdotool type 'Most of it. I will run a viewshed.'
press Return
click 603 17
xdotool mousemove 900 17
shoot sharing
kill "$office" "$second_server"
