# shellcheck shell=bash
# What the Windows and macOS recipes share. Both run in the conda environment of environment.yml.

# Prints a field of an installed package's record.
conda_field() {
    jq --raw-output ".$2 // empty" "$1" | tr -d '\r'
}

# conda_version ENVIRONMENT PACKAGE
conda_version() {
    conda_field "$(echo "$1/conda-meta/$2"-[0-9]*.json)" version
}

# Copies each package's licence files, and lists where it came from: conda_licences ENVIRONMENT FOLDER.
conda_licences() {
    local record name texts
    mkdir -p "$2"
    for record in "$1"/conda-meta/*.json; do
        name=$(conda_field "$record" name)
        texts=$(conda_field "$record" extracted_package_dir)/info/licenses
        [ ! -d "$texts" ] || cp -R "$texts" "$2/$name"
        echo "$name $(conda_field "$record" version): $(conda_field "$record" license), from $(conda_field "$record" url)"
    done >"$2/SOURCES.txt"
}
