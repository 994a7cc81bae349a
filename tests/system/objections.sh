# shellcheck shell=bash
# What preflight holds against a command line, beside what the real tools do with it.

# agrees CODE COMMAND...: the command fails exactly if we object, and then with that code.
agrees() {
    local really=
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 timeout 60 "${@:2}" </dev/null &>said || really=$1
    check preflight -- "${@:2}"
    expect_equal "${*:2}: $(json '[result("setup.command").findings[].code] | join(" ")')" "${*:2}: $really"
}

test_an_option_of_the_other_mpi() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich
    local launcher option words
    for launcher in mpirun.openmpi mpirun.mpich; do
        for option in "-ppn 1" "-perhost 1" "-npernode 1" "-genv A 1" "-x A=1" "-hosts localhost" \
            -prepend-rank --tag-output --oversubscribe; do
            read -ra words <<<"$option"
            agrees foreign-option "$launcher" "${words[@]}" -n 1 true
        done
    done
}

test_more_ranks_than_open_mpi_has_slots() {
    need_root
    need_programs mpirun.openmpi
    agrees too-few-slots mpirun.openmpi -n 5000 true
    expect_out "outside any batch job"
    agrees too-few-slots mpirun.openmpi -H localhost -n 2 true
    expect_out "1 slot in --host"
    agrees too-few-slots mpirun.openmpi -H localhost:2 -n 2 true
    echo "localhost slots=1" >machines
    agrees too-few-slots mpirun.openmpi --hostfile machines --map-by :OVERSUBSCRIBE -n 2 true
    expect_verdict mpi.hostfile pass
}

test_a_missing_profiler_and_a_shared_profile() {
    need_root
    agrees no-profiler ./vtune -collect hotspots true
    expect_verdict setup.command "warn no-profiler(./vtune)"
    script bin/perf
    check preflight -- mpirun -H localhost:2 perf record -o all.data true
    expect_verdict setup.command "warn shared-output"
    check preflight -- perf record mpirun -H localhost:2 true
    expect_verdict setup.command ""
}
