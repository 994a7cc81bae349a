# shellcheck shell=bash
# The speed tests on this machine's own CPUs. How fast they are is for scripts/bench.
: "${work:?}"

test_both_measure_every_usable_cpu_and_replay() {
    run as_user cluster-check --format json bench
    expect_status 0
    expect_json "all(.results[]; .metrics.threads == $(nproc) and .findings == [])"
    expect_json 'result("bench.flops").metrics.gflops > 0 and result("bench.memory").metrics.gb_per_s > 0'
    if grep -qw avx512f /proc/cpuinfo; then expect_json '.results[].facts.kernel == "AVX-512"'; fi

    run cluster-check snapshot bench.flops --set bench.flops.min=1000000000 --output snapshot
    check --replay snapshot bench.flops --set bench.flops.min=1000000000
    expect_verdict bench.flops "fail too-slow"
}

test_they_keep_to_the_callers_cpus_and_memory() {
    need_plain_build
    local first
    first=$(awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)
    run taskset -c "$first" cluster-check --format json bench.flops
    expect_status 0
    expect_json '.results[0].metrics.threads == 1'

    run prlimit --data=$((12 << 20)) cluster-check --format json bench.memory
    expect_verdict bench.memory skip
    expect_out "to get past the caches"
    run prlimit --data=$((12 << 20)) cluster-check --format json bench.memory --set bench.memory.min=1
    expect_status 3
}

test_a_captured_machine_or_a_broken_hwloc_is_no_pass() {
    mkdir lib
    : >lib/libhwloc.so.15
    LD_LIBRARY_PATH=$work/lib check bench
    expect_json '.results[].status == "error"'

    tree x86-mlx4-phi
    check bench --sysroot "${tree:?}"
    expect_json '.results[].status == "skip"'
}
