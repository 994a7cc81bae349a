# shellcheck shell=bash
# What each release stored still opens, whole. tests/fixtures/VERSION is what that release wrote on
# the machine below, whose link had just gone down once. Never edit one; add a folder.

put() { mkdir -p "machine$(dirname "$1")" && printf '%s\n' "${@:2}" >"machine$1"; }

make_machine() {
    local port=/sys/class/infiniband/mlx5_0/ports/1
    put $port/state '4: ACTIVE'
    put $port/phys_state '5: LinkUp'
    put $port/link_layer InfiniBand
    put $port/rate '100 Gb/sec (4X EDR)'
    put $port/lid 0x364
    put $port/sm_lid 0x1
    put $port/counters/link_downed 1
    put /proc/meminfo 'MemTotal: 131072000 kB' 'MemFree: 120000000 kB' 'MemAvailable: 125000000 kB' \
        'SwapTotal: 0 kB' 'SwapFree: 0 kB'
    put /proc/mounts '/dev/sda1 / xfs rw 0 0' 'server:/home /home nfs4 ro 0 0'
    put /proc/uptime '90000.00 0.00'
    put /proc/sys/kernel/hostname cn217
    put /proc/sys/kernel/random/boot_id 00000000-0000-4000-8000-000000000000
}

verdicts() { jq -c '[.results[] | [.check, .name, .status, [.findings[] | [.code, .subject, .action, .waived]]]]' "$1"; }

test_configs_and_snapshots_give_the_same_verdicts() {
    make_machine
    local kept
    for kept in "$project"/tests/fixtures/*/; do
        cp "$kept/config.toml" .
        check --sysroot machine --config config.toml --profile kept
        expect_status 1
        expect_equal "$(verdicts out)" "$(verdicts "$kept/report.json")"
        check --replay "$kept/snapshot.json"
        expect_equal "$(verdicts out)" "$(verdicts "$kept/report.json")"
    done
}

test_reports_lose_nothing() {
    local kept
    for kept in "$project"/tests/fixtures/*/; do
        run cluster-check report --format json "$kept/report.json"
        expect_status 1
        # shellcheck disable=SC2016
        expect_equal "$(jq --slurpfile old "$kept/report.json" \
            '. as $new | [$old[0] | paths(scalars) as $at | getpath($at) == ($new | getpath($at))] | all' out)" true
    done
}

# The machine's own total of one flap is no fault: only the state says that it is new. And only the
# state says that the hook has seen it once already.
test_state_is_remembered() {
    need_root
    make_machine
    mount --bind machine/sys /sys
    mount --bind machine/proc/uptime /proc/uptime
    mount --bind machine/proc/sys/kernel/random/boot_id /proc/sys/kernel/random/boot_id
    check fabric.errors
    expect_verdict fabric.errors pass
    local kept
    for kept in "$project"/tests/fixtures/*/; do
        rm -rf state && cp -r "$kept/state" "$kept/config.toml" .
        check fabric.errors
        expect_verdict fabric.errors "fail link-flaps(mlx5_0:1)"
        run cluster-check hook node-problem-detector --dry-run --config config.toml --state-dir "$work/state"
        expect_out "would drain"
    done
}
