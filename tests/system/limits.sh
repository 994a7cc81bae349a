# shellcheck shell=bash disable=SC2154
# The limits checks under real limits.

test_low_soft_limit_on_open_files() {
    ulimit -Sn 200
    check limits.files
    expect_status 1
    expect_verdict limits.files "fail soft-too-low"

    eval "$(json '.results[0].findings[0].remedies[0].command')"
    check limits.files
    expect_json '.results[0].status != "fail"'
}

# expect_headroom SUBJECT WRAPPER...: under it, the prediction is within 10% or 5 threads of reality.
expect_headroom() {
    local real predicted
    cp "$tools/start_threads" bin/
    real=$("${@:2}" start_threads)
    run "${@:2}" cluster-check --format json limits.threads --threads 5000
    predicted=$(json '.results[0].metrics.headroom')
    echo "$1: predicted $predicted, real $real"
    expect_json "($predicted - $real | fabs) <= ([5, $real / 10] | max)"
    expect_json "any(.results[0].findings[]; .subject == \"$1\" and .status == \"fail\")"
}

test_headroom_under_memory_limits() {
    need_plain_build
    expect_headroom address-space prlimit --as=$((1 << 30)) --stack=$((8 << 20))
    expect_headroom address-space prlimit --as=$((1 << 28)) --stack=$((1 << 20))
    expect_headroom data prlimit --data=$((1 << 29)) --stack=$((8 << 20))
}

test_headroom_under_nproc() {
    need_root
    # A user of this test's own, so that nobody else's processes come and go.
    local user=(setpriv --reuid=54321 --regid=54321 --clear-groups)
    for _ in {1..20}; do background "${user[@]}" sleep 60; done
    expect_headroom nproc prlimit --nproc=60 "${user[@]}"
    expect_headroom nproc prlimit --nproc=400 "${user[@]}"
}

test_headroom_under_an_ancestor_cgroup() {
    need_root
    local group=/sys/fs/cgroup/pids
    [[ -d $group ]] || group=/sys/fs/cgroup
    group+=/cluster-check-test.$$
    mkdir -p "$group/job" || skip "needs a cgroup that it can write to"
    on_exit rmdir "$group/job" "$group"
    [[ -f $group/pids.max ]] || skip "needs the pids controller"
    echo 150 >"$group/pids.max"
    script enter "echo \$\$ >$group/job/cgroup.procs" 'exec "$@"'
    expect_headroom cgroup-pids ./enter
}
