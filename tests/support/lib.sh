# shellcheck shell=bash
# What a system test can use. run-case sets $project, $build and $work first.
: "${project:?}" "${build:?}" "${work:?}"

export lab=$project/tests/lab tools=$work/tools shared=${CLUSTER_CHECK_SHARED:-$project/../shared}
status=0
cleanups=()

# on_exit COMMAND...: runs when the test ends, the latest first.
on_exit() { cleanups=("$(printf '%q ' "$@")" "${cleanups[@]}"); }

finish() {
    local cleanup
    trap - ERR
    for cleanup in "${cleanups[@]}"; do eval "$cleanup" 2>/dev/null || true; done
    cd /
    rm -rf --one-file-system "$work"
}

fail() {
    echo "FAILED: $*" >&2
    local depth=0
    while caller $((depth++)) >&2; do :; done
    tail -c 6000 "$work/out" "$work/err" >&2 2>/dev/null || true
    exit 1
}

skip() {
    echo "SKIPPED: $*"
    exit 77
}

# Root, with namespaces of its own: needed to mount, to connect anywhere or to look up a name.
need_root() { [[ -n ${CASE_ISOLATED:-} ]] || skip "needs root and namespaces"; }

# The sanitizers need terabytes of address space, descriptors, signals and /proc for themselves.
need_plain_build() {
    ! grep -qx CLUSTER_CHECK_SANITIZE:BOOL=ON "$build/CMakeCache.txt" || skip "not under the sanitizers"
}

need_programs() {
    local program
    for program; do command -v "$program" >/dev/null || skip "needs $program"; done
}

# tree NAME: sets $tree to a captured machine, unpacked once for all tests. Do not change it.
tree() {
    [[ -f $shared/trees/$1.tar.gz ]] || skip "needs the captured machines in ../shared/trees"
    tree=$build/tests/trees/$1
    [[ ! -d $tree ]] || return 0
    mkdir -p "$tree.$$"
    tar -xzf "$shared/trees/$1.tar.gz" -C "$tree.$$" --no-same-owner
    chmod -R u+w "$tree.$$"
    mv -T "$tree.$$" "$tree" 2>/dev/null || rm -rf "$tree.$$"
}

# tree_copy NAME: sets $tree to a copy that the test may change.
tree_copy() {
    tree "$1"
    rm -rf "${work:?}/$1"
    cp -a "$tree" "$work/$1"
    tree=$work/$1
}

# background COMMAND...: starts it, sets $pid, and kills it when the test ends.
background() {
    "$@" &
    pid=$!
    disown
    on_exit kill -KILL "$pid"
}

# eventually COMMAND...: waits up to 20 s for it to succeed.
eventually() {
    local end=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < end)) || fail "never happened: $*"
        sleep 0.02
    done
}

# Runs a command as an ordinary user: nobody, if we are root.
as_user() {
    if ((EUID == 0)); then setpriv --reuid=65534 --regid=65534 --clear-groups -- "$@"; else "$@"; fi
}

# script FILE LINE...: writes an executable shell script.
script() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod 755 "$1"
}

# run COMMAND...: leaves its output in $work/out and $work/err, and sets $status.
run() {
    status=0
    "$@" >"$work/out" 2>"$work/err" || status=$?
}

# check ARGS...: runs cluster-check for a JSON report.
check() { run cluster-check --format json --state-dir "$work/state" "$@"; }

expect_status() { [[ $status == "$1" ]] || fail "exit status $status, not $1"; }
expect_out() { grep -qF -- "$1" "$work/out" || fail "stdout lacks: $1"; }
expect_no_out() { ! grep -qF -- "$1" "$work/out" || fail "stdout has: $1"; }
expect_err() { grep -qF -- "$1" "$work/err" || fail "stderr lacks: $1"; }
expect_equal() { [[ $1 == "$2" ]] || fail "got '$1', not '$2'"; }

# json FILTER: jq over the last output, where result("ID") picks a check's result.
# shellcheck disable=SC2016
json() { jq -r 'def result($id): .results[] | select(.check == $id);'"$1" "$work/out"; }

# expect_json FILTER: it gives true, and nothing else.
expect_json() { [[ $(json "$1" | sort -u) == true ]] || fail "not true: $1"; }

# expect_verdict ID VERDICT: the status, then each finding, as in "fail port-down(mlx5_0:1)".
expect_verdict() {
    expect_equal "$(json "result(\"$1\")"' | [.status, (.findings[] | .code +
        (if .subject == "" then "" else "(\(.subject))" end))] | join(" ")')" "$2"
}
