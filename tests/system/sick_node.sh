# shellcheck shell=bash disable=SC2154,SC2016
# It answers, on time, and leaves nothing behind, whatever hangs.

is_gone() { [[ ! -e /proc/$1/exe ]]; }

# The mount releases its callers only after 20 s, so to finish before `timeout` is not to have waited.
hung_mount() {
    need_root
    [[ -c /dev/fuse ]] || skip "needs /dev/fuse"
    "$lab/hungmount.sh" up "$work/rig"
    on_exit "$lab/hungmount.sh" down "$work/rig"
    mnt=$work/rig/mnt
}

# beside_hung COMMAND...: through a pipe, which a process that is stuck would keep open.
beside_hung() {
    run timeout 10 bash -o pipefail -c '"$@" | cat' - "$lab/hungmount.sh" exec "$work/rig" "$@"
}

test_bad_plugins_are_one_error_each() {
    script plugins/hangs 'trap "" TERM' "setsid sleep 300 & echo \$! \$\$ >$work/pids" 'exec sleep 300'
    script plugins/crashes 'kill -SEGV $$'
    script plugins/floods 'exec yes'
    script plugins/kills_its_worker 'kill -KILL $PPID'
    script plugins/sound 'echo fine'
    check --plugin-dir plugins --timeout 2s plugin limits.memlock
    expect_status 3
    expect_equal "$(json '[.results[].status] | join(" ")')" "pass error error error error pass"
    expect_out "limit of 1 MiB"
    local pid
    for pid in $(<pids); do eventually is_gone "$pid"; done
}

test_the_deadline_bounds_the_run() {
    script plugins/hangs 'exec sleep 300'
    run timeout 20 cluster-check --format json --plugin-dir plugins --timeout 5m --deadline 2s plugin limits.memlock
    expect_equal "$(json '[.results[].status] | join(" ")')" "pass error"
}

test_an_interrupt_leaves_no_child() {
    script plugins/hangs "setsid sleep 300 & echo \$! \$\$ >$work/pids.new" "mv $work/pids.new $work/pids" 'exec sleep 300'
    local signal checker pid
    for signal in INT TERM; do
        env --default-signal=INT cluster-check --plugin-dir plugins --timeout 5m plugin >out &
        checker=$!
        eventually test -s pids
        kill -"$signal" "$checker"
        run wait "$checker"
        expect_status $((128 + $(kill -l "$signal")))
        for pid in $(<pids); do eventually is_gone "$pid"; done
        rm pids
    done
}

test_children_that_it_inherits_are_not_its_to_kill() {
    bash -c 'setsid sleep 60 & echo $! >pid; exec cluster-check limits.memlock' >out
    on_exit kill -KILL "$(<pid)"
    ! is_gone "$(<pid)" || fail "it killed its caller's child"
}

test_incident_26_a_hung_mount_fails_and_nothing_piles_up() {
    hung_mount
    local round
    for round in 1 2 3; do
        beside_hung cluster-check --format json --timeout 1s --state-dir "$work/state"
        expect_status 1
        expect_verdict fs.mounts "fail hung($mnt)"
        expect_json 'result("limits.files").status == "pass"'
        ((round == 1)) || expect_out "of an earlier run is still waiting"
    done
    expect_equal "$(pgrep -cf -- "--state-dir $work/state")" 1
}

test_its_own_files_may_be_on_a_hung_mount() {
    hung_mount
    local quick=(cluster-check --format json --timeout 1s limits.memlock)
    beside_hung env HOME="$mnt" "${quick[@]}" --state-dir "$mnt/state"
    expect_status 3
    expect_equal "$(json '[.results[] | .check + " " + .status] | join(", ")')" "limits.memlock pass, setup.config error"
    beside_hung "${quick[@]}" --config "$mnt/config.toml"
    expect_status 2
    beside_hung "${quick[@]}" -o "$mnt/report"
    expect_status 3
    beside_hung cluster-check preflight --timeout 1s --format json -- mpirun -f "$mnt/hosts" true
    expect_verdict setup.command "error not-understood"
}

test_it_answers_with_few_descriptors_or_no_fork() {
    need_root
    run prlimit --nofile=12 cluster-check --format json --state-dir state
    expect_verdict limits.files "fail hard-too-low"
    expect_json '[.results[] | select(.status == "fail")] | length == 1'
    run prlimit --nproc=1 setpriv --reuid=54322 --regid=54322 --clear-groups cluster-check --format json --state-dir state
    expect_verdict limits.threads "fail too-few-threads(nproc)"
    expect_json '[.results[] | select(.status == "fail")] | length == 1'
}
