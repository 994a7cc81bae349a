# shellcheck shell=bash
# cpu.topology through the real hwloc, on this machine and on captured ones.
: "${work:?}"

counts() { json '.results[0].facts | "\(.packages)/\(.cores)/\(.threads)/\(.numa_nodes)"'; }
by_hand() { json '.results[0].notes // [] | any(startswith("counted in sysfs"))'; }

# every_tree BY_HAND: the counts are those of hwloc's own lstopo, and only CPUs that are installed
# are missed.
every_tree() {
    local name expected verdict
    while read -r name expected verdict; do
        tree "$name"
        check cpu.topology --sysroot "${tree:?}" --timeout 60s
        expect_equal "$name $(counts) $(by_hand)" "$name $expected $1"
        expect_verdict cpu.topology "$verdict"
    done <<'TREES'
x86-ib-edac-pcie        2/20/40/2       pass
x86-mlx4-phi            2/16/16/2       pass
x86-qib-4socket         4/40/40/4       pass
x86-nec-ve-pcie         2/16/32/2       pass
arm-kunpeng920          2/128/128/4     pass
power7-256pu            64/64/256/8     pass
ia64-64numa             128/256/256/64  pass
power9-gpu-numa         2/8/32/2        pass
x86-offline-cpu0-node0  2/17/17/1       warn cpus-offline
amd-cpuset-v1           8/15/15/8       warn cpus-offline
amd-cpuset-v2           4/32/32/8       pass
knl-snc4                1/16/64/8       pass
vm-ubuntu-sosreport     2/2/2/1         pass
TREES
}

test_every_captured_machine() {
    every_tree false
    tree x86-offline-cpu0-node0
    check cpu.topology --sysroot "$tree"
    expect_out "7 of 24 CPUs offline: 0-3,21-23"
}

test_without_hwloc_the_counts_are_the_same() {
    mkdir lib
    : >lib/libhwloc.so.15
    LD_LIBRARY_PATH=$work/lib every_tree true
}

test_a_tree_without_cpus_does_not_show_this_machine() {
    local name
    for name in h100-ib-roce fixture-node-exporter; do
        tree "$name"
        check cpu.topology --sysroot "$tree"
        expect_verdict cpu.topology skip
    done
}

test_the_caller_cannot_steer_it() {
    check cpu.topology
    expect_equal "$(by_hand) $(json '.results[0].facts.threads')" "false $(getconf _NPROCESSORS_ONLN)"
    local whole first
    whole=$(counts)
    first=$(awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)
    HWLOC_SYNTHETIC="pack:7 core:3 pu:2" HWLOC_COMPONENTS=synthetic,stop HWLOC_FSROOT=$work \
        run taskset -c "$first" cluster-check cpu.topology --format json --state-dir fresh
    expect_equal "$(counts) $(by_hand)" "$whole false"
}

test_an_empty_libudev_does_not_stop_it() {
    need_programs c++
    check cpu.topology
    local whole
    whole=$(counts)
    mkdir lib
    : >lib/libudev.so.1
    rm -r state && LD_LIBRARY_PATH=$work/lib check cpu.topology
    expect_status 0
    expect_equal "$(counts)" "$whole"

    c++ -shared -x c /dev/null -o lib/libudev.so.1
    rm -r state && LD_LIBRARY_PATH=$work/lib check cpu.topology
    expect_status 0
    expect_equal "$(counts)" "$whole"
}
