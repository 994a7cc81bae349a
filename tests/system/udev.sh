# shellcheck shell=bash
# The udev checks with the real libudev, and with commands that really do or do not queue.

test_count_equals_a_real_scan() {
    need_root
    # libudev and the count must see the interfaces of one network namespace.
    mount -t sysfs sysfs /sys
    check udev.devices udev.scan
    [[ $(json 'result("udev.scan").status') != skip ]] || skip "needs libudev"
    expect_json 'result("udev.scan").metrics | .scan_ms > 0 and .devices > 0'
    expect_json '[.results[].metrics.devices] | max - min <= max / 50'
}

test_commands_that_queue_for_a_lock_serialise_alone() {
    check udev.scan --set "udev.scan.argv=flock $work/lock sleep 0.15" --set udev.scan.parallel=6
    expect_verdict udev.scan "warn serialised"
    check udev.scan --set "udev.scan.argv=sleep 0.15"
    expect_verdict udev.scan pass
}

test_one_busy_core_is_not_serialisation_alone() {
    local cpu
    cpu=$(awk -F'[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    background taskset -c "$cpu" sh -c 'while :; do :; done'
    script work "awk 'BEGIN { for (i = 0; i < 2000000; i++) sum += i }'" true
    run taskset -c "$cpu" cluster-check udev.scan --format json --set udev.scan.argv=./work
    expect_verdict udev.scan pass
    expect_out "share 1 CPU"
}

test_the_wrapper_hides_libudev_from_one_program() {
    need_programs cc
    # shellcheck disable=SC2016
    script "my tools/icpc" 'echo "$LD_LIBRARY_PATH" "$@"'
    check udev.scan --set "udev.scan.argv='$work/my tools/icpc' -V" --set udev.scan.max_time=0.001ms
    expect_verdict udev.scan "fail slow"
    eval "$(json '.results[0].findings[0].remedies[1].command')"
    expect_equal "$(LD_LIBRARY_PATH=/opt/lib .local/bin/icpc-no-udev "a b")" \
        "$work/.local/lib/no-udev:/opt/lib a b"

    LD_LIBRARY_PATH=$work/.local/lib/no-udev check udev.scan
    expect_json '.results[0].summary | test("is empty|built without")'
}

test_a_command_that_hangs_or_is_missing_is_an_error() {
    check udev.scan --set "udev.scan.argv=sleep 600" --timeout 1s
    expect_verdict udev.scan "error unreadable"
    check udev.scan --set udev.scan.argv=no-such-compiler
    expect_verdict udev.scan "error unreadable"
    expect_out "could not be started"
}

test_an_empty_libudev_that_really_stops_mpirun() {
    need_root
    need_programs cc mpirun.openmpi
    check udev.shadow
    expect_verdict udev.shadow pass
    mkdir copy shim
    cp "$(json '.results[0].facts.library')" copy/libudev.so.1
    LD_LIBRARY_PATH=$work/copy check udev.shadow
    expect_verdict udev.shadow pass

    cc -shared -x c /dev/null -o shim/libudev.so.1
    export LD_LIBRARY_PATH=/nowhere:$work/shim:$work/copy
    check udev.shadow --mpirun mpirun.openmpi
    expect_verdict udev.shadow "fail empty(libudev.so.1)"
    local cure
    cure=$(json '.results[0].findings[0].remedies[0].command')
    run mpirun.openmpi --allow-run-as-root -n 1 true
    expect_status 127
    eval "$cure"
    mpirun.openmpi --allow-run-as-root -n 1 true

    : >libudev.so.0
    LD_LIBRARY_PATH=/nowhere: check udev.shadow
    expect_verdict udev.shadow "warn empty(libudev.so.0)"
}
