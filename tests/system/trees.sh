# shellcheck shell=bash
# Captured machines: no false alarm on the healthy ones, and no miss when a fault is put into one.
: "${work:?}"

# Every finding of the last run, as "CHECK STATUS CODE(SUBJECT)", joined by commas.
# shellcheck disable=SC2016
findings() {
    json '[.results[] | .check as $check | .findings[] |
        "\($check) \(.status) \(.code)(\(.subject))"] | join(", ")'
}

judge_tree() { check --sysroot "${tree:?}" --timeout 60s "$@"; }

# healthy NAME [FINDINGS]: over the default profile, and against its own baseline.
healthy() {
    tree "$1"
    judge_tree
    expect_equal "$1: $(findings)" "$1: ${2:-}"
    expect_status 0
    cluster-check baseline --sysroot "$tree" >baseline.toml
    judge_tree --config baseline.toml
    expect_equal "$1: $(findings)" "$1: ${2:-}"
}

test_healthy_machines_raise_no_false_alarm() {
    # Six of its bridges are below their own maximum, and its second port has no cable.
    healthy x86-ib-edac-pcie
    healthy x86-mlx4-phi
    healthy arm-kunpeng920
    healthy amd-cpuset-v2
    # Two NUMA nodes have 15% less memory than the rest, which is the hypervisor's doing.
    healthy power7-256pu
    healthy ia64-64numa
    # One core has been throttled 237 times, in an unknown time since boot.
    healthy x86-qib-4socket
    # At Ubuntu's paranoid level 3, no user can profile anything.
    healthy vm-ubuntu-sosreport "perf.events warn paranoid()"
}

test_real_oddities_are_named() {
    tree x86-nec-ve-pcie
    judge_tree
    expect_equal "$(findings)" \
        "fabric.ports fail no-rdma-device(0000:1a:00.0), fabric.ports fail no-rdma-device(0000:3e:00.0)"
    expect_json 'result("pci.links").metrics.links == 14'

    # Its microcode file is empty, which is no version.
    tree x86-mlx4-phi
    judge_tree node.inventory
    expect_json '.results[0].facts | has("bios") and .microcode != ""'

    tree h100-ib-roce
    judge_tree fabric
    expect_status 0
    expect_json '[result("fabric.errors").findings[] | select(.code == "high-totals")] | length == 9'
    expect_out "link_downed at least 255"

    tree power9-gpu-numa
    judge_tree memory.size
    expect_verdict memory.size pass
}

# Like tree_copy, but in memory where /run is the test's own: on a disk, it takes many seconds.
scratch_tree() {
    [[ -n ${CASE_ISOLATED:-} ]] || { tree_copy "$1"; return; }
    tree "$1"
    tree=/run/$1
    mkdir "$tree"
    tar -xzf "${shared:?}/trees/$1.tar.gz" -C "$tree" --no-same-owner
}

# The steps of a fault. Each moves what was there out of the way, for `fault` to put back.
set_aside() {
    local place
    place=$(realpath -m "$(dirname "$tree/$1")")/${1##*/}
    if [[ -e $place || -L $place ]]; then mv "$place" "$tree.kept/${#changed[@]}"; fi
    changed+=("$place")
}

# put FILE LINE...
put() {
    set_aside "$1"
    mkdir -p "$(dirname "$tree/$1")"
    printf '%s\n' "${@:2}" >"$tree/$1"
}

# edit FILE SED_SCRIPT
edit() { put "$1" "$(sed -E "$2" "$tree/$1")"; }

# faults [OPTION...]: for each row "FINDINGS <- STEPS" on stdin, takes the steps, expects exactly
# those findings from the whole default profile, and takes the steps back.
faults() {
    local row changed i
    mkdir -p "$tree.kept"
    while read -r row; do
        changed=()
        eval "${row#* <- }"
        judge_tree "$@"
        expect_equal "$(findings)" "$(sed -E 's/ +<- .*//' <<<"$row")"
        for ((i = ${#changed[@]} - 1; i >= 0; i--)); do
            rm -rf "${changed[i]}"
            if [[ -e $tree.kept/$i || -L $tree.kept/$i ]]; then mv "$tree.kept/$i" "${changed[i]}"; fi
        done
    done
    judge_tree "$@"
    expect_equal "$(findings)" ""
}

# Short names for the rows.
export cpu=sys/devices/system/cpu numa=sys/devices/system/node edac=sys/devices/system/edac/mc
export port=sys/class/infiniband/mlx4_0/ports/1 pci=sys/bus/pci/devices
export hca=$pci/0000:13:00.0

test_each_hardware_fault_is_found() {
    scratch_tree x86-ib-edac-pcie
    faults <<'ROWS'
cpu.topology warn cpus-offline()                   <- put $cpu/online 0-38; put $cpu/cpu39/online 0
cpu.frequency warn wrong-governor(cpu7)            <- put $cpu/cpu7/cpufreq/scaling_governor powersave
cpu.frequency warn capped(cpu12)                   <- put $cpu/cpu12/cpufreq/scaling_max_freq 1200000
cpu.frequency warn throttled(cpu3)                 <- put $cpu/cpu3/thermal_throttle/core_throttle_count 5000
cpu.frequency warn throttled(cpu10-19,30-39)       <- put $cpu/cpu10/thermal_throttle/package_throttle_count 5000
cpu.frequency warn throttled(cpu3)                 <- put $cpu/cpu3/thermal_throttle/core_throttle_count 237; put proc/uptime "3600.00 0"
cpu.load warn overloaded(5m)                       <- put proc/loadavg "200.00 180.00 90.00 200/900 1"
memory.size warn numa-imbalance(node1)             <- edit $numa/node1/meminfo 's/132061668/99031652/'
memory.ecc fail uncorrected(mc1)                   <- put $edac/mc1/ue_count 1; put $edac/mc1/ue_noinfo_count 1
memory.ecc fail uncorrected(CPU_SrcID#1_Ha#0_Chan#1_DIMM#0) <- put $edac/mc0/ue_count 1; put $edac/mc0/dimm3/dimm_ue_count 1
memory.ecc warn corrected(CPU_SrcID#0_Ha#0_Chan#3_DIMM#0)   <- put $edac/mc1/ce_count 9000; put $edac/mc1/dimm9/dimm_ce_count 9000
memory.ecc error unreadable(mc0)                   <- put $edac/mc0/ce_count N/A
pci.links warn downtrained(0000:13:00.0)           <- put $hca/current_link_width 4
pci.links warn downtrained(0000:23:00.0)           <- put $pci/0000:23:00.0/current_link_speed "2.5 GT/s PCIe"
pci.links warn narrow-slot(0000:13:00.0)           <- put $hca/current_link_width 4; put $pci/0000:00:02.0/max_link_width 4
pci.links fail aer-fatal(0000:13:00.0)             <- edit $hca/aer_dev_fatal 's/(DLP|FATAL) 0/\1 1/'
pci.links warn aer-nonfatal(0000:13:00.0)          <- edit $hca/aer_dev_nonfatal 's/(CmpltTO|FATAL) 0/\1 1/'
pci.links warn aer-corrected(0000:13:00.0)         <- edit $hca/aer_dev_correctable 's/(RxErr|COR) 0/\1 9000/'
fabric.ports fail port-down(mlx4_0:1)              <- put $port/state "1: DOWN"; put $port/phys_state "2: Polling"
fabric.ports fail no-subnet-manager(mlx4_0:1)      <- put $port/state "2: INIT"
fabric.ports fail no-rdma-device(0000:13:00.0)     <- set_aside sys/class/infiniband/mlx4_0; set_aside $hca/infiniband
fabric.errors warn high-totals(mlx4_0:1)           <- put $port/counters/symbol_error 65535
ROWS
}

test_each_fault_of_the_system_is_found() {
    scratch_tree x86-mlx4-phi
    faults <<'ROWS'
memory.size warn little-free(free memory)          <- edit proc/meminfo 's/^(MemFree|Buffers|Cached): +[0-9]+/\1: 1000/'
memory.ecc warn retired-pages()                    <- edit proc/meminfo 's/^(HardwareCorrupted): +0/\1: 4/'
perf.ptrace warn restricted()                      <- put proc/sys/kernel/yama/ptrace_scope 2
perf.events warn paranoid()                        <- put proc/sys/kernel/perf_event_paranoid 4
ROWS
    faults perf.gpu --profiler nsight <<'ROWS'
perf.gpu warn admin-only()                         <- put proc/driver/nvidia/params "RmProfilingAdminOnly: 1"
ROWS
    faults udev.devices <<'ROWS'
udev.devices warn too-many-devices()               <- set_aside sys/bus/memory; mkdir -p $tree/sys/bus/memory/devices; (cd $_; seq -f memory%g 16384 | xargs touch)
ROWS
    faults net.links --set net.links.interface=ib0 --set net.links.mtu=2044 <<'ROWS'
net.links fail missing(ib0)                        <- set_aside sys/class/net/ib0
ROWS
}

test_a_machine_that_loses_hardware_fails_its_baseline() {
    scratch_tree x86-ib-edac-pcie
    cluster-check baseline --sysroot "$tree" >baseline.toml
    faults --config baseline.toml <<'ROWS'
pci.links fail too-slow(0000:13:00.0)              <- put $hca/current_link_width 4
pci.links fail too-slow(0000:82:00.0)              <- put $pci/0000:82:00.0/current_link_speed "2.5 GT/s PCIe"
pci.links fail card-missing(0000:23:00.0)          <- set_aside $pci/0000:23:00.0
fabric.ports fail rate-low(mlx4_0:1)               <- put $port/rate "10 Gb/sec (1X QDR)"
node.inventory fail differs(firmware_mlx4_0)       <- put sys/class/infiniband/mlx4_0/fw_ver 2.11.500
memory.size fail numa-imbalance(node1), memory.size fail too-little(memory) <- edit $numa/node1/meminfo 's/132061668/99031652/'
cpu.topology fail wrong-count(threads), cpu.topology warn cpus-offline()    <- put $cpu/online 0-38; set_aside $cpu/cpu39
ROWS
    scratch_tree x86-mlx4-phi
    cluster-check baseline --sysroot "$tree" >baseline.toml
    faults --config baseline.toml <<'ROWS'
memory.size fail too-little(memory)                <- edit proc/meminfo 's/32836008/28707240/'
node.inventory fail differs(bios)                  <- put sys/class/dmi/id/bios_version 1.0.29
fs.mounts fail not-mounted(/net/lustre3)           <- edit proc/mounts '/lustre3/d'
fs.mounts fail wrong-options(/net/nfs1)            <- edit proc/mounts 's/ nfs rw/ nfs ro/'
ROWS
}

# No capture has an NVIDIA GPU with its link, so two of this one's cards are made into GPUs.
test_a_machine_that_loses_a_gpu_fails_its_baseline() {
    scratch_tree x86-ib-edac-pcie
    local card
    for card in "$tree/$pci"/0000:{13,23}:00.0; do
        echo 0x10de >"$card/vendor"
        echo 0x030200 >"$card/class"
        rm -rf "$card/driver" "$card/infiniband"
        ln -s ../drivers/nvidia "$card/driver"
    done
    rm "$tree/sys/class/infiniband/mlx4_0"
    mkdir -p "$tree/proc/driver/nvidia"
    cluster-check baseline --sysroot "$tree" >baseline.toml
    faults --config baseline.toml <<'ROWS'
gpu.health fail count(), pci.links fail card-missing(0000:23:00.0) <- set_aside $pci/0000:23:00.0
pci.links fail too-slow(0000:13:00.0)              <- put $hca/current_link_width 4
ROWS
}

# Growth needs a state folder, which a captured tree does not have: so this one is made live.
test_incident_15_a_flap_between_runs() {
    need_root
    tree h100-ib-roce
    cp -a "$tree/sys/class" class
    mount --bind class /sys/class
    local counters=/sys/class/infiniband/mlx5_7/ports/1/counters run
    failures() { json '[.results[0].findings[] | select(.status == "fail") | .subject + " " + .action] | join(",")'; }

    check fabric.errors
    expect_status 0
    echo 1 >$counters/link_downed
    for run in {1..8}; do
        cluster-check fabric.errors -q --state-dir "$work/state" >/dev/null && touch "missed$run" &
    done
    wait
    expect_equal "$(find . -maxdepth 1 -name 'missed*')" ""
    check fabric.errors
    expect_equal "$(failures)" "mlx5_7:1 hold"
    expect_out "link_downed up by 1 "

    echo garbage | tee "$work"/state/fabric.errors* >/dev/null
    check fabric.errors
    expect_out "was damaged, and has been replaced"
    echo 2 >$counters/link_downed
    check fabric.errors
    expect_equal "$(failures)" "mlx5_7:1 hold"

    check fabric.errors --state-dir /proc/none
    expect_status 0
    expect_out "cannot tell new events from old ones"
}
