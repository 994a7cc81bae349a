#!/bin/bash
# Debian's kernel in a virtual machine (tests/lab/vm.sh), for system tests. A boot takes seconds,
# so a test does all its steps in one, and judges them afterwards:
#
#   source "$project/tests/support/vm.sh"
#   test_something_in_vm() {
#       in_vm <<'GUEST'
#           step root cluster-check --format json perf.events
#           step user as_user cluster-check --format json perf.events
#   GUEST
#       vm_step user
#       expect_verdict perf.events "warn paranoid"
#   }
#
# Tests have no network, so ctest first runs this file as `vm.sh BUILD_DIR` to fetch the kernel,
# if any test named test_*_in_vm is to run.

# in_vm: runs the busybox script on stdin as the guest's root. VM_FILES names more files to carry.
in_vm() {
    [[ -e ${build:?}/tests/vm/ready ]] || skip "needs the virtual machine's image"
    {
        echo '#!/bin/sh'
        echo "export PATH=${work:?}/bin:\$PATH"
        cat <<'HELPERS'
as_user() { su -s /bin/sh -c 'exec "$@"' -- nobody sh "$@"; }
step() {
    echo "=== $1"
    shift
    "$@"
    printf '\n=== status %s\n' "$?"
}
HELPERS
        cat
    } >"${work:?}/guest"
    chmod 755 "$work/guest"
    VM_FILES="$work/bin/cluster-check ${VM_FILES:-}" VM_TIMEOUT=${VM_TIMEOUT:-300} \
        "${lab:?}/vm.sh" run "$build/tests/vm/image" "$work/guest" >"$work/vm-out" 2>"$work/err" ||
        fail "the guest's script ended with status $?"
}

# vm_step NAME: makes a step's output and status the last ones, as `run` would have.
vm_step() {
    status=$(awk -v start="=== $1" -v out="$work/out" '
        on && /^=== status / { print $3; exit }
        on { print >out }
        $0 == start { on = 1 }' "$work/vm-out")
    [[ -n $status ]] || fail "the guest has no step $1"
}

# Builds the image, unless it is there and as new as its recipe. Status 77 is a skip.
prepare_vm() {
    local folder=$1/tests/vm recipe program
    recipe=$(dirname "$0")/../lab/vm.sh
    export PATH=$PATH:/usr/sbin:/sbin
    mkdir -p "$folder"
    exec 9>"$folder/lock"
    flock 9
    [[ ! $folder/ready -nt $recipe ]] || return 0
    rm -rf "$folder/ready" "$folder/image"
    for program in qemu-system-x86_64 busybox cpio depmod apt-get ibv_devinfo ibstat rdma; do
        command -v "$program" >/dev/null || { echo "SKIPPED: needs $program"; return 77; }
    done
    [[ $(uname -m) == x86_64 ]] || { echo "SKIPPED: the virtual machine needs x86-64"; return 77; }
    # A fresh machine may have no package lists, and an old one may name a kernel that is gone.
    "$recipe" up "$folder/image" || { apt-get -qq update && "$recipe" up "$folder/image"; } ||
        { echo "SKIPPED: cannot fetch Debian's kernel"; return 77; }
    touch "$folder/ready"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then prepare_vm "${1:?usage: vm.sh BUILD_DIR}"; fi
