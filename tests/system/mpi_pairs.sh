# shellcheck shell=bash
# mpi.pairs on real ranks, which talk TCP between network namespaces.
: "${work:?}" "${lab:?}"

# Three hosts on a bridge, in the file "hosts". The launchers reach them through bin/enter.
three_hosts() {
    need_root
    need_programs tc
    ip link add switch type bridge || skip "needs bridges"
    ip address add 192.0.2.100/24 dev switch
    ip link set switch up
    hostname head
    printf '%s\n' "127.0.0.1 localhost" "192.0.2.100 head" >etc-hosts
    local n
    for n in 1 2 3; do
        ip netns add "cn$n"
        ip link add "port$n" type veth peer name eth0 netns "cn$n" || skip "needs veth"
        ip link set "port$n" master switch up
        ip -n "cn$n" address add "192.0.2.$n/24" dev eth0
        ip -n "cn$n" link set eth0 up
        ip -n "cn$n" link set lo up
        echo "192.0.2.$n cn$n" >>etc-hosts
        printf 'cn%s\ncn%s\n' $n $n >>hosts
    done
    mount --bind etc-hosts /etc/hosts
    # shellcheck disable=SC2016
    script bin/enter 'while [ "${1#-}" != "$1" ]; do shift; done' 'host=$1' 'shift' \
        'exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"'
    export OMPI_MCA_plm_rsh_agent=$work/bin/enter OMPI_MCA_plm_rsh_no_tree_spawn=1 \
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_hwloc_base_binding_policy=none
    export HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=$work/bin/enter UCX_TLS=tcp UCX_NET_DEVICES=eth0
}

# The hosts share this machine's CPUs, so one may be left undecided. None may be blamed.
expect_blamed() {
    expect_json '.results[0].metrics | .nodes == 3 and .gbit_per_s > 0 and .latency_us > 0'
    expect_equal "$(json '[.results[0].findings[] | select(.status != "error") |
        "\(.code)(\(.subject))"] | join(" ")')" "$1"
}

test_the_node_behind_a_slow_link_is_named_alone() {
    need_programs mpirun.openmpi mpirun.mpich
    three_hosts
    tc qdisc add dev port2 root tbf rate 50mbit burst 64k latency 100ms || skip "needs tc's tbf"
    check mpi.pairs --mpirun mpirun.openmpi --hostfile hosts
    expect_blamed "slow-node(cn2)"
    check mpi.pairs --mpirun mpirun.mpich --hostfile hosts --set mpi.pairs.min_bandwidth=0.15Gb/s
    expect_blamed "too-slow(cn2)"
}

test_srun_starts_one_rank_on_each_node_of_the_job() {
    need_root
    need_programs slurmctld slurmd munged mpirun.mpich
    on_exit "$lab/slurm.sh" down "$work/slurm"
    "$lab/slurm.sh" up "$work/slurm" 2
    run "$lab/slurm.sh" exec "$work/slurm" salloc -Q -N 2 -n 4 cluster-check --format json mpi.pairs \
        --mpirun 'srun --mpi=pmi2' --set mpi.pairs.library=libmpich.so.12
    expect_verdict mpi.pairs skip
    expect_out "between 2 nodes, too few to tell"
}
