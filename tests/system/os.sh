# shellcheck shell=bash
# The checks of the operating system, on real mounts, links, processes and logs.
: "${work:?}" "${lab:?}" "${project:?}"
# shellcheck source=tests/support/vm.sh
source "$project/tests/support/vm.sh"

# Runs the first remedy's command, as the root that we are.
apply_remedy() { eval "$(json '.results[0].findings[0].remedies[0].command | sub("sudo "; "")')"; }

hang() {
    "$lab/hungmount.sh" up "$work/rig"
    on_exit "$lab/hungmount.sh" down "$work/rig"
}

in_state() { [[ $(ps -o state= -p "$1") == "$2" ]]; }
is_named() { [[ $(<"/proc/$1/comm") == "$2" ]]; }

test_this_machine_has_no_failure() {
    local checks=(fs.space clock.sync net.links 'file.*' command.run process.{strays,stuck,usage} kernel.log)
    check "${checks[@]}"
    expect_status 0
    expect_json "result(\"clock.sync\") | .status == \"skip\" or (.metrics.unix_time - $EPOCHSECONDS | fabs) < 60"
    run as_user cluster-check --state-dir "$work/other" "${checks[@]}"
    expect_status 0
}

test_a_file_system_fills_up() {
    need_root
    mkdir disk
    mount -t tmpfs -o size=1m,nr_inodes=20 tmpfs disk
    on_exit umount "$work/disk"
    mkdir disk/below
    local ask=(fs.space --set "fs.space.path=$work/disk/below")
    check "${ask[@]}" --set fs.space.min_free=50% --set fs.space.min_size=1MiB
    expect_verdict fs.space pass

    head -c 1000K /dev/zero >disk/big
    check "${ask[@]}"
    expect_verdict fs.space "warn low-space($work/disk/below)"
    rm disk/big
    touch disk/{1..16}
    check "${ask[@]}" --set fs.space.max_used_inodes=80%
    expect_verdict fs.space "fail low-inodes($work/disk/below)"
}

test_incident_27_a_small_shm() {
    need_root
    mount -t tmpfs -o size=64m tmpfs /dev/shm
    check fs.space --set fs.space.path=/dev/shm
    expect_verdict fs.space "warn small-shm(/dev/shm)"
    eval "$(json '.results[0].findings[0].remedies[1].command | sub("sudo "; "")')"
    check fs.space --set fs.space.path=/dev/shm
    expect_verdict fs.space pass
}

test_incident_26_paths_on_a_hung_mount() {
    need_root
    hang
    ln -s rig/mnt/x link
    cat >site.toml <<TOML
check = [
  {id = "fs.space", path = ["$work/rig/mnt", "/"]},
  {id = "file.test", path = "$work/link"},
  {id = "file.contents", path = "$work/rig/mnt/y", match = "!bad"},
  {id = "command.run", argv = ["cat", "$work/rig/mnt/z"]},
]
TOML
    local command=("$lab/hungmount.sh" exec "$work/rig" cluster-check --format json --config site.toml
        --state-dir "$work/state" --timeout 2s fs.space 'file.*' command.run)
    run "${command[@]}"
    expect_verdict fs.space "fail no-answer($work/rig/mnt)"
    expect_json 'result("fs.space").metrics["/.free_bytes"] > 0'
    expect_verdict file.test "fail no-answer($work/link)"
    expect_verdict file.contents "fail no-answer($work/rig/mnt/y)"
    expect_verdict command.run "error unreadable"
    run "${command[@]}"
    expect_json '.results[].findings[0].observed | contains("of an earlier run is still waiting")'
}

test_a_link_goes_down() {
    need_root
    ip link add near type veth peer name far || skip "needs veth"
    mount -t sysfs sysfs /sys
    local ask=(net.links --set net.links.interface=near --set net.links.mtu=1500)
    ip link set far up
    check "${ask[@]}"
    expect_verdict net.links "fail link-down(near)"
    apply_remedy
    eventually grep -qx up /sys/class/net/near/operstate
    check "${ask[@]}" --set net.links.min_speed=10Gb/s
    expect_verdict net.links pass

    ip link set near mtu 1400
    check "${ask[@]}" --set net.links.min_speed=25Gb/s
    expect_verdict net.links "fail slow(near) wrong-mtu(near)"
    ip link set far down
    eventually grep -q down /sys/class/net/near/operstate
    check "${ask[@]}"
    expect_json '.results[0].findings[0].observed == "without carrier"'
}

test_the_remedy_for_a_mode_works() {
    mkdir "it's here"
    chmod 2755 "it's here"
    local ask=(file.test --set "file.test.path=$work/it's here" --set file.test.mode=1777)
    check "${ask[@]}"
    expect_status 1
    apply_remedy
    check "${ask[@]}"
    expect_status 0
}

test_a_process_stays_in_state_d() {
    need_root
    hang
    cp "$(command -v cat)" "hung$$"
    background "$lab/hungmount.sh" exec "$work/rig" "$work/hung$$" "$work/rig/mnt/x"
    eventually is_named "$pid" "hung$$"
    # FUSE lets a caller be interrupted until it has been killed.
    eventually in_state "$pid" S
    sleep 0.2
    kill -KILL "$pid"
    eventually in_state "$pid" D
    local ask=(process.stuck --set "process.stuck.ignore=!hung$$")
    check "${ask[@]}" --set process.stuck.after=1ms
    expect_verdict process.stuck pass
    sleep 0.05
    check "${ask[@]}" --set process.stuck.after=1ms
    expect_verdict process.stuck "warn stuck"
    expect_out "pid $pid"
    rm -r state
    check "${ask[@]}" --set process.stuck.watch=50ms --set process.stuck.max=0
    expect_verdict process.stuck "fail stuck"
}

test_a_stray_and_a_hog() {
    need_root
    cp "$(command -v sleep)" slurmd
    cp slurmd left
    # In a process table of its own, where no real scheduler and no other test shows.
    script scene './slurmd 60 &' \
        'setpriv --reuid=43210 --regid=43210 --clear-groups ./left 60 &' \
        'until grep -qx left /proc/$!/comm; do sleep 0.02; done; sleep 0.05; "$@"'
    run unshare --pid --fork --mount-proc --cgroup ./scene cluster-check --format json process.strays process.usage \
        --set process.strays.grace=0 --set process.usage.max_virtual=1 --set process.usage.system_users=true \
        --set 'process.usage.command=!*scene*'
    expect_verdict process.strays "warn stray(uid 43210)"
    expect_verdict process.usage "fail memory(slurmd) memory(left)"
}

test_an_ordinary_user_is_told_why_the_log_is_skipped() {
    [[ $(</proc/sys/kernel/dmesg_restrict) == 1 && -c /dev/kmsg ]] || skip "needs a restricted log"
    run as_user cluster-check --format json --state-dir "$work/state" kernel.log
    expect_verdict kernel.log skip
    expect_out dmesg_restrict
    printf '[[check]]\nid = "kernel.log"\n' >site.toml
    run as_user cluster-check --format json --state-dir "$work/state" --config site.toml kernel.log
    expect_verdict kernel.log "error unreadable"
}

test_runs_at_the_same_time_share_the_log() {
    local ask=(kernel.log --set "kernel.log.file=$work/log") pids=() i
    echo '6,0,1,-;Linux' >log
    check "${ask[@]}"
    expect_verdict kernel.log pass
    echo '3,1,2,-;I/O error, dev sdzz, sector 8' >>log
    for i in 1 2 3 4; do
        cluster-check --state-dir "$work/state" "${ask[@]}" >"out$i" &
        pids+=($!)
    done
    wait "${pids[@]}" || true
    echo '6,2,3,-;all else is overwritten' >log
    check "${ask[@]}"
    expect_verdict kernel.log "fail io-error(sdzz)"
    expect_no_out messages
}

test_a_config_cannot_acknowledge_for_ever() {
    printf '[[check]]\nid = "kernel.log"\nacknowledge = true\n' >site.toml
    check --config site.toml kernel.log
    expect_status 2
    expect_err site.toml:1
}

test_a_real_log_in_vm() {
    in_vm <<'GUEST'
        look() { step "$1" cluster-check --format json --state-dir /tmp/state kernel.log $2; }
        look boot --set=kernel.log.acknowledge=true
        echo +memory >/sys/fs/cgroup/cgroup.subtree_control
        mkdir /sys/fs/cgroup/job
        echo 8M >/sys/fs/cgroup/job/memory.max
        sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec dd if=/dev/zero of=/dev/null bs=32M count=1'
        look job
        echo 'NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus.' >/dev/kmsg
        look fault
        dmesg -n 1
        echo on >/proc/sys/kernel/printk_devkmsg
        line=$(printf '%900s' .)
        for i in $(seq 300); do echo "$line" >/dev/kmsg; done
        look flooded
GUEST
    vm_step job
    expect_verdict kernel.log pass
    expect_out "at a job's own memory limit, dd was killed"
    vm_step fault
    expect_verdict kernel.log "fail xid-fatal(0000:9b:00.0)"
    vm_step flooded
    expect_verdict kernel.log "fail xid-fatal(0000:9b:00.0) overwritten"
}
