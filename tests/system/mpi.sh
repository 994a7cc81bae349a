# shellcheck shell=bash
# The MPI checks on real ranks of Debian's Open MPI and MPICH.
: "${work:?}" "${tools:?}"
pid=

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

test_incident_22_a_launcher_with_the_other_familys_wrapper() {
    need_programs mpirun.openmpi mpicc.openmpi mpicc.mpich
    ln -s "$(command -v mpirun.openmpi)" bin/mpirun
    ln -s "$(command -v mpicc.openmpi)" bin/mpicc
    check mpi.install
    expect_verdict mpi.install pass
    ln -sf "$(command -v mpicc.mpich)" bin/mpicc
    check mpi.install
    expect_verdict mpi.install "fail wrapper-mismatch"
}

test_incident_22_a_launcher_with_the_other_familys_library() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich
    check mpi.launch --mpirun mpirun.openmpi --set mpi.launch.library=libmpich.so.12
    expect_verdict mpi.launch "fail world-size"
    expect_out "every process is rank 0 of 1"
    check mpi.launch --mpirun mpirun.mpich --set mpi.launch.library=libmpi.so.40
    expect_verdict mpi.launch "fail world-size"
}

test_incident_22_preflight_reads_the_programs_own_library() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich c++
    echo 'int main() {}' | c++ -x c++ - -o app -Wl,--no-as-needed -l:libmpich.so.12
    check preflight -- mpirun.mpich -n 2 ./app
    expect_verdict mpi.install pass
    check preflight --profile full --skip mpi.scaling --skip mpi.spinning \
        -- mpirun.openmpi -n 2 ./app
    expect_verdict mpi.install "fail library-mismatch"
    expect_verdict mpi.launch "fail world-size"
    expect_json 'result("mpi.install").findings[0].remedies[0].command | endswith("mpich -n 2 ./app")'
}

test_launch_passes_both_families() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich
    local launcher
    for launcher in mpirun.openmpi mpirun.mpich; do
        run as_user cluster-check --format json mpi.launch mpi.scaling --mpirun "$launcher" \
            --set mpi.scaling.max_ranks=2
        expect_json 'result("mpi.launch") | all(.findings[]; .code == "shared-core")'
        expect_json 'result("mpi.launch").metrics | .ranks == 2 and .start_ms > 0 and .init_ms > 0'
        expect_verdict mpi.scaling skip
        expect_out "too small to tell"
    done
}

test_launch_sees_tcp_a_shared_core_and_an_abort() {
    need_root
    need_programs mpirun.openmpi mpirun.mpich taskset
    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo check mpi.launch --mpirun mpirun.openmpi
    expect_json 'any(.results[0].findings[]; .code == "tcp-fallback")'

    local cpu
    cpu=$(taskset -pc $$ | grep -oE '[0-9]+$')
    check mpi.launch --mpirun "taskset -c $cpu mpirun.mpich -n 2" --set mpi.launch.library=libmpich.so.12
    expect_verdict mpi.launch "warn shared-core($(hostname))"

    OMPI_MCA_btl=self,^tcp check mpi.env mpi.launch --mpirun mpirun.openmpi
    expect_verdict mpi.env "fail malformed(OMPI_MCA_btl)"
    expect_verdict mpi.launch "fail launch-failed"
}

test_launch_checks_the_data() {
    use_toy_mpi mpi.launch
    local fault
    for fault in wrong-sum corrupt; do
        TOY_MPI=$fault check mpi.launch "${toy[@]}"
        expect_json '.results[0].findings[0].code == "wrong-data"'
    done
    check mpi.launch "${toy[@]}"
    expect_status 0
}

test_a_trace_folder_must_be_writable() {
    mkdir -m 555 closed
    mkdir -m 777 open
    run as_user env VT_LOGFILE_PREFIX=closed VT_FLUSH_PREFIX=open cluster-check --format json mpi.env
    expect_verdict mpi.env "warn trace-path(VT_LOGFILE_PREFIX)"

    export VT_LOGFILE_PREFIX="$work/new traces"
    check mpi.env
    eval "$(json '.results[0].findings[0].remedies[0].command')"
    check mpi.env
    expect_verdict mpi.env pass
}

# Succeeds once one of the processes that match is sampled inside MPI, and sets $pids.
sampled_inside() {
    pids=$(pgrep -d, -f "^$1") || return
    run as_user cluster-check --format json mpi.spinning --set "mpi.spinning.pid=$pids"
    [[ $(json '.results[0] | .status == "warn" and .metrics.ranks_inside == 1') == true ]]
}

test_spinning_tells_a_waiting_rank_from_one_that_computes_alone() {
    need_root
    need_programs mpirun.mpich
    (($(cat /proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_open for users"
    local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    # Rank 0 sleeps while rank 1 waits for it.
    local rank=("$work/bin/cluster-check" --mpi-rank 30 - wait 30s)
    background "${nobody[@]}" mpirun.mpich -n 2 "${rank[@]}"
    eventually sampled_inside "${rank[*]}"
    expect_json '.results[0].metrics | .ranks == 2 and .mpi_share >= 0.9'
    run as_user cluster-check --format json mpi.spinning
    expect_json "any(.results[0].findings[].subject; IN(\"${pids/,/\",\"}\"))"
    kill "${pids%,*}" "${pids#*,}"

    LD_PRELOAD=libmpich.so.12 background sh -c ': >computing; while :; do :; done'
    eventually test -e computing
    check mpi.spinning --set "mpi.spinning.pid=$pid"
    expect_verdict mpi.spinning pass
    expect_json '.results[0].metrics | .ranks == 1 and .mpi_share < 0.1'
}
