# shellcheck shell=bash disable=SC2154,SC2016
# preflight, and preflight --exec.

test_it_explains_the_job_and_runs_nothing() {
    script app "touch $work/ran"
    script bin/mpirun "touch $work/ran"
    OMP_NUM_THREADS=3 run cluster-check preflight -- mpirun -n 2 perf record -e cs,faults ./app
    local words
    for words in "2 ranks on this node" "3 threads in each rank" "2 events x" "ring buffers" "user sampling"; do
        expect_out "$words"
    done
    [[ ! -e ran ]] || fail "it ran the command"
    check preflight -- mpirun -n 2 perf record ./app
    expect_json '.preflight | .job.ranks == 2 and (.analyses | length) == 5'
}

test_exec_leaves_arguments_streams_and_status_alone() {
    run cluster-check preflight --exec -- sh -c 'cat; printf "[%s]" "$@"; exit 7' - '' 'a b' --exec <<<input
    expect_status 7
    expect_equal "$(<out)" $'input\n[][a b][--exec]'
    local show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    expect_equal "$(trap '' CHLD HUP && cluster-check preflight --exec "${show[@]}")" "$(trap '' CHLD HUP && "${show[@]}")"
}

test_exec_saves_a_run_that_a_soft_limit_would_kill() {
    local hungry=(bash -c 'for _ in {1..300}; do exec {fd}</dev/null || exit 1; done')
    ulimit -Sn 100
    run "${hungry[@]}"
    expect_status 1
    run cluster-check preflight --exec -- "${hungry[@]}"
    expect_status 0
    expect_err "raised the soft limit on open files from 100"
}

test_exec_stops_only_for_a_failure() {
    run prlimit --nofile=512 cluster-check preflight --exec --profiler papi --events 8 --threads 100 -- touch ran
    expect_status 125
    expect_err "hard limit 512"
    [[ ! -e ran ]] || fail "it ran the command"

    # An estimate that does not fit, and an error.
    script plugins/broken 'exit 3'
    run prlimit --nofile=512 cluster-check preflight --exec --events 600 --plugin-dir plugins --with plugin -- touch ran
    expect_status 0
    [[ -e ran ]] || fail "it did not run the command"

    run cluster-check preflight --exec -- no-such-program
    expect_status 127
    run cluster-check preflight --exec -- ./ran
    expect_status 126
}
