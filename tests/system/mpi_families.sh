# shellcheck shell=bash
# The MPI checks on the four MPIs that `scripts/test --all-mpis` installs from conda-forge.
: "${work:?}"

# use_mpi PACKAGE: puts it first on PATH.
use_mpi() {
    [[ -x ${CLUSTER_CHECK_MPIS:-/nowhere}/$1/bin/mpirun ]] || skip "needs scripts/test --all-mpis"
    need_root
    export PATH=$CLUSTER_CHECK_MPIS/$1/bin:$PATH
}

# try_family NAME USELESS: it is known, runs and spins; each remedy marked verified cures it, and
# the setting USELESS, which only looks like a cure, is not among them.
try_family() {
    check mpi.install mpi.launch mpi.busy-wait --mpirun "$(command -v mpirun)"
    expect_verdict mpi.install pass
    expect_json "result(\"mpi.install\").facts | .family == \"$1\" and has(\"version\")"
    expect_json "result(\"mpi.launch\") | (.facts.mpi | startswith(\"$1\")) and .metrics.ranks == 2"
    expect_json 'result("mpi.launch") | all(.findings[]; .code == "shared-core")'
    expect_verdict mpi.busy-wait "warn spins"

    local cures cure
    mapfile -t cures < <(json 'result("mpi.busy-wait").findings[0].remedies[] | select(.verified).command')
    ((${#cures[@]})) || fail "no remedy was verified"
    for cure in "${cures[@]}"; do
        [[ $cure != "export $2" ]] || fail "verified: $cure"
        (eval "$cure" && check mpi.busy-wait)
        expect_verdict mpi.busy-wait pass
    done
}

test_open_mpi_5_alone() {
    use_mpi openmpi
    try_family "Open MPI" OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_btl=self,vader,openib check mpi.env mpi.launch --mpirun mpirun
    expect_verdict mpi.env "fail removed(OMPI_MCA_btl)"
    expect_verdict mpi.launch "fail launch-failed"

    need_programs c++ orterun
    echo 'int main() {}' | c++ -x c++ - -o app -Wl,--no-as-needed -l:libmpi.so.40
    check preflight -- mpirun -n 2 ./app
    expect_verdict mpi.install "warn version-mismatch"
    LD_LIBRARY_PATH=$CLUSTER_CHECK_MPIS/openmpi/lib check preflight -- mpirun -n 2 ./app
    expect_verdict mpi.install pass
}

test_mpich_5_alone() {
    use_mpi mpich
    try_family MPICH MPIR_CVAR_POLLS_BEFORE_YIELD=1
    check mpi.launch --set "mpi.launch.library=$CLUSTER_CHECK_MPIS/mpich/lib/libmpi_abi.so.1"
    expect_status 0
}

test_mvapich_alone() {
    use_mpi mvapich
    try_family MVAPICH MV2_USE_BLOCKING=1
}

test_intel_mpi_alone() {
    use_mpi impi_rt
    try_family "Intel MPI" I_MPI_WAIT_MODE=1
    I_MPI_FABRICS=shm:tcp check mpi.env
    expect_verdict mpi.env "warn removed(I_MPI_FABRICS)"
    I_MPI_WAIT_MODE=enable check mpi.env mpi.launch --mpirun mpirun
    expect_verdict mpi.env "fail malformed(I_MPI_WAIT_MODE)"
    expect_verdict mpi.launch "fail launch-failed"
}
