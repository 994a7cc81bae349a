# shellcheck shell=bash
# The fabric checks against a real subnet manager, and on a real kernel's soft-RoCE device.
: "${project:?}" "${build:?}" "${work:?}" "${lab:?}"
# shellcheck source=tests/support/vm.sh
source "$project/tests/support/vm.sh"

on_node001() {
    run "$lab/ibsim.sh" exec "$work/fabric" node001 cluster-check --format json --timeout 30s "$@"
}

node001_is_active() { on_node001 fabric.ports && [[ ${status:?} == 0 ]]; }

test_a_subnet_manager_that_stops_in_ibsim() {
    need_plain_build # The simulator's own library reads past a buffer.
    need_root
    need_programs ibstat
    [[ -e $build/tests/ibsim/ready ]] || skip "needs ibsim and opensm"
    on_exit "$lab/ibsim.sh" down "$work/fabric"
    DEBS=$build/tests/ibsim "$lab/ibsim.sh" up "$work/fabric"
    eventually node001_is_active

    on_node001 fabric.manager fabric.ports
    expect_verdict fabric.manager pass

    "$lab/ibsim.sh" sm "$work/fabric" stop
    on_node001 fabric.manager fabric.ports
    expect_verdict fabric.ports pass
    expect_verdict fabric.manager "fail no-answer(ibsim0:1)"
    expect_json 'result("fabric.manager").findings[0].action == "none"'

    "$lab/ibsim.sh" sm "$work/fabric" start
    on_node001 fabric.manager
    expect_verdict fabric.manager pass
}

test_soft_roce_in_vm() {
    in_vm <<'GUEST'
        run="cluster-check --format json --timeout 60s fabric limits.memlock"
        step root $run
        ulimit -l unlimited
        step user as_user $run
        ulimit -Sl 0
        step no_memlock as_user $run
        ulimit -l unlimited
        chmod 600 /dev/infiniband/uverbs0
        step closed as_user $run
        mv /etc/libibverbs.d/rxe.driver /tmp
        step no_provider $run
        ip link set dummy0 down
        step down $run
        step required $run --set fabric.ports.port=rxe0 --set fabric.verbs.port=rxe0
GUEST
    local step
    for step in root user; do
        vm_step "$step"
        expect_status 0
        expect_verdict fabric.ports pass
        expect_verdict fabric.verbs pass
        expect_json 'result("fabric.verbs").notes | length == 0'
        expect_verdict fabric.errors skip
        expect_verdict fabric.manager skip
    done
    expect_verdict limits.memlock pass

    vm_step no_memlock
    expect_verdict fabric.verbs "fail cannot-lock-memory(rxe0:1)"
    expect_json 'result("fabric.verbs").findings[0].remedies[0].command == "ulimit -Sl unlimited"'
    expect_verdict limits.memlock "fail soft-too-low"

    vm_step closed
    expect_verdict fabric.verbs "fail cannot-open(rxe0:1)"
    vm_step no_provider
    expect_verdict fabric.verbs "warn cannot-open(rxe0:1)"

    vm_step down
    expect_json 'result("fabric.ports").facts.active_ports == 0'
    expect_json 'result("fabric.ports").status | . == "warn" or . == "fail"'
    expect_verdict fabric.verbs skip
    vm_step required
    expect_verdict fabric.ports "fail port-down(rxe0:1)"
    expect_verdict fabric.verbs "fail no-active-port(rxe0)"
}
