#!/bin/bash
# Tests have no network, so ctest runs `ibsim.sh BUILD_DIR` before any test named test_*_in_ibsim.
# It leaves the packages for tests/lab/ibsim.sh in BUILD_DIR/tests/ibsim. Status 77 is a skip.
set -euo pipefail

folder=${1:?usage: ibsim.sh BUILD_DIR}/tests/ibsim
recipe=$(dirname "$0")/../lab/ibsim.sh
[[ ! $folder/ready -nt $recipe ]] || exit 0
rm -rf "$folder"
if ! command -v apt-get >/dev/null || [[ $(uname -m) != x86_64 ]]; then
    echo "SKIPPED: the simulator needs Debian on x86-64"
    exit 77
fi
# A fresh machine may have no package lists.
"$recipe" fetch "$folder" || { apt-get -qq update && "$recipe" fetch "$folder"; } ||
    { echo "SKIPPED: cannot fetch ibsim and opensm"; exit 77; }
touch "$folder/ready"
