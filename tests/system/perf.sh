# shellcheck shell=bash
# The profiling checks against real kernels and real filters.
# shellcheck source=tests/support/vm.sh
source "${project:?}/tests/support/vm.sh"

# Skips unless this kernel lets an ordinary user profile.
need_perf() {
    need_programs perf
    as_user perf stat -e cpu-clock:u true 2>/dev/null || skip "needs perf events for ordinary users"
}

succeeds() { if "$@" >/dev/null 2>&1; then echo true; else echo false; fi; }

test_events_agree_with_perf() {
    need_perf
    local kernel wide counters
    kernel=$(succeeds as_user perf stat -e cpu-clock:k true)
    wide=$(succeeds as_user perf stat -a -e cpu-clock:u true)
    counters=$(succeeds grep -q '^[0-9]' <(as_user perf stat -x, -e cycles:u true 2>&1))
    local truth="[true,$kernel,$wide,$counters]"

    run as_user cluster-check --format json perf.events
    expect_verdict perf.events pass
    expect_json ".results[0].facts | [.user_mode, .kernel_mode, .system_wide, .hardware_counters] == $truth"

    ((EUID == 0)) || return 0
    check perf.events
    expect_json '.results[0].facts | (."ordinary.kernel_mode" == null and .kernel_mode == '"$kernel"') or
        [."ordinary.user_mode", ."ordinary.kernel_mode", ."ordinary.system_wide", ."ordinary.hardware_counters"] == '"$truth"
}

test_incident_10_seccomp_filter() {
    [[ -e /proc/sys/kernel/perf_event_paranoid ]] || skip "needs a kernel with perf events"
    local answer
    for answer in 1 13 38 kill; do
        run "${tools:?}/filtered" perf_event_open $answer cluster-check --format json perf.events
        expect_verdict perf.events "warn seccomp"
        run "$tools/filtered" perf_event_open $answer \
            cluster-check --format json perf.events --profiler perf-record
        expect_status 1
        expect_verdict perf.events "fail seccomp"
        expect_no_out sysctl
    done
}

test_samples_land_in_the_workload() {
    need_perf
    run as_user cluster-check --format json perf.sample --timeout 60s
    expect_json '.results[0] | .metrics."cpu-clock.inside" >= 10 and all(.findings[]; .subject == "cycles")'

    # An event that is never switched on stands for one whose interrupts never come.
    run "$tools/filtered" ioctl 0 \
        cluster-check --format json perf.sample --timeout 60s --profiler perf-record
    expect_status 1
    expect_json 'any(.results[0].findings[]; .code == "no-samples" and .subject == "cpu-clock")'
}

test_kernel_symbols_agree_with_kallsyms() {
    need_perf
    local who shown
    for who in command as_user; do
        shown=$(succeeds $who grep -qm1 '^[0-9a-f]*[1-9a-f][0-9a-f]* T ' /proc/kallsyms)
        run $who cluster-check --format json perf.symbols --profiler perf-record
        expect_json ".results[0].facts.kernel_symbols == $shown"
    done
}

test_vtune_device_is_open_to_its_group() {
    need_root
    mount -t tmpfs tmpfs /sys/module
    mount -t tmpfs -o mode=755 tmpfs /dev
    mknod -m 666 /dev/null c 1 3
    mkdir /sys/module/sep5 /dev/sep5
    install -m 660 /dev/null /dev/sep5/c
    run as_user cluster-check --format json perf.vtune --profiler vtune
    expect_verdict perf.vtune "warn driver-closed"
    chgrp 65534 /dev/sep5/c
    run as_user cluster-check --format json perf.vtune --profiler vtune
    expect_verdict perf.vtune pass
}

test_captured_ubuntu_bars_users() {
    tree vm-ubuntu-sosreport
    check --sysroot "${tree:?}" perf
    expect_status 0
    expect_verdict perf.events "warn paranoid"
    tree x86-qib-4socket
    check --sysroot "$tree" perf
    expect_json '.results[].status == "skip"'
}

test_incidents_8_9_and_11_in_vm() {
    VM_FILES="/usr/bin/setpriv" in_vm <<'GUEST'
        check="cluster-check --format json --timeout 60s"
        step user as_user $check perf.events --profiler perf-record
        step root $check perf.events
        step capless /usr/bin/setpriv --bounding-set=-all $check perf.events --profiler perf-stat
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        step cured as_user $check perf --skip perf.sample --profiler perf-record
        step too-little as_user $check perf.events --set perf.events.require=system-wide
        echo 0 >/proc/sys/kernel/perf_event_paranoid
        step open as_user $check perf.events --set perf.events.require=kernel,system-wide
        echo 1 >/proc/sys/kernel/kptr_restrict
        step nameless as_user $check perf.symbols --profiler perf-record
        echo 2 >/proc/sys/kernel/yama/ptrace_scope
        step yama as_user $check perf.ptrace
GUEST
    vm_step user
    expect_status 1
    expect_verdict perf.events "fail paranoid"
    expect_out kernel.perf_event_paranoid=2
    vm_step root
    expect_verdict perf.events "warn paranoid(ordinary users)"
    vm_step capless
    expect_verdict perf.events "fail paranoid"
    expect_out "lacks the capability"
    vm_step cured
    expect_status 0
    vm_step too-little
    expect_verdict perf.events "fail paranoid"
    vm_step open
    expect_verdict perf.events pass
    vm_step nameless
    expect_verdict perf.symbols "warn symbols-hidden"
    vm_step yama
    expect_verdict perf.ptrace "warn restricted"
}
