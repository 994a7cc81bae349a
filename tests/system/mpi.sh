# shellcheck shell=bash
# The MPI checks on real ranks of Debian's Open MPI and MPICH.
: "${work:?}" "${tools:?}"

# Sets $toy to the options for a stand-in library under MPICH's launcher.
use_toy_mpi() {
    need_root
    need_programs mpirun.mpich
    mkfifo to-0 to-1
    toy=(--mpirun mpirun.mpich --set "$1.library=$tools/libtoy_mpi.so")
}

load_every_cpu() {
    local i
    for ((i = 0; i < 2 * $(nproc); i++)); do background sh -c 'while :; do :; done'; done
}

expect_no_rank_left() {
    ! pgrep -f -- "$work/bin/cluster-check --mpi-rank" || fail "a rank was left behind"
}

expect_spinning() {
    expect_verdict mpi.busy-wait "warn spins"
    expect_json '.results[0].metrics.cpu_demand >= 0.8'
    expect_json ".results[0].facts.mpi | startswith(\"$1\")"
}

test_busy_wait_finds_both_families_spinning() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich
    check mpi.busy-wait --mpirun mpirun.openmpi
    expect_spinning "Open MPI"
    # The usual advice only moves the spinning into the kernel.
    expect_json 'all(.results[0].findings[0].remedies[];
        .command != "export OMPI_MCA_mpi_yield_when_idle=1")'
    check mpi.busy-wait --mpirun mpirun.mpich
    expect_spinning MPICH
    expect_no_rank_left
}

test_busy_wait_as_a_user_on_a_loaded_machine_alone() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich
    load_every_cpu
    local quick=(cluster-check --format json mpi.busy-wait --set mpi.busy-wait.try_remedies=no)
    run as_user env OMPI_MCA_mpi_yield_when_idle=1 "${quick[@]}" --mpirun mpirun.openmpi
    expect_spinning "Open MPI"
    run as_user "${quick[@]}" --mpirun mpirun.mpich
    expect_spinning MPICH

    use_toy_mpi mpi.busy-wait
    check mpi.busy-wait "${toy[@]}"
    expect_verdict mpi.busy-wait pass
}

test_busy_wait_verifies_only_the_remedy_that_works() {
    use_toy_mpi mpi.busy-wait
    export TOY_MPI=spin
    check mpi.busy-wait "${toy[@]}"
    expect_spinning MPICH
    local cure
    cure=$(json '.results[0].findings[0].remedies[] | select(.verified) | .command')
    expect_equal "$cure" "export MPIR_CVAR_ENABLE_HEAVY_YIELD=1"

    eval "$cure"
    check mpi.busy-wait "${toy[@]}"
    expect_verdict mpi.busy-wait pass
}

test_a_launch_that_hangs_is_an_error_and_leaves_no_rank() {
    use_toy_mpi mpi.busy-wait
    TOY_MPI=hang check mpi.busy-wait "${toy[@]}" --timeout 2s
    expect_status 3
    expect_out "no answer"
    expect_no_rank_left

    # This launcher cannot be asked to stop, and its rank has left for a session of its own.
    script bin/deaf 'trap "" TERM' 'shift 2' 'setsid "$@" &' 'sleep 600'
    TOY_MPI=hang check mpi.busy-wait "${toy[@]}" --mpirun deaf --timeout 2s
    expect_status 3
    expect_no_rank_left
}

test_a_missing_launcher_or_library_is_no_pass() {
    PATH=$work/bin check mpi.busy-wait
    expect_verdict mpi.busy-wait skip
    check mpi.busy-wait --mpirun no-such-mpirun
    expect_status 3

    need_root
    need_programs mpirun.mpich
    check mpi.busy-wait --mpirun mpirun.mpich --set mpi.busy-wait.library=libnone.so
    expect_status 3
    expect_out "libnone.so: cannot open"
}
