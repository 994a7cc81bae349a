# shellcheck shell=bash disable=SC2154
# fabric.ports on the captured machines.

test_every_tree_gives_its_ports() {
    local name expected
    while read -r name expected; do
        tree "$name"
        check --sysroot "$tree" fabric.ports
        expect_equal "$name $(json '.results[0] | [.status, .facts.active_ports,
            (.facts | to_entries[] | select(.key | endswith("gbps")) | .value)] | join(" ")')" "$name $expected"
    done <<'TREES'
x86-ib-edac-pcie pass 1 40
x86-mlx4-phi pass 1 56
x86-qib-4socket pass 1 40
h100-ib-roce pass 9 400 400 400 400 400 400 400 400 200
fixture-procfs pass 4 100 40 40 25
fixture-node-exporter pass 3 10 40 40
fixture-efa pass 1 100
x86-nec-ve-pcie fail 0
arm-kunpeng920 skip 0
vm-ubuntu-sosreport skip 0
TREES
}

test_a_tree_mounted_on_sys_is_judged_live() {
    need_root
    tree x86-ib-edac-pcie
    mount --bind "$tree/sys" /sys
    ulimit -Sl 64
    check fabric.ports limits.memlock
    expect_json 'result("fabric.ports") | .status == "pass" and .facts["mlx4_0:2.state"] == "DOWN"'
    expect_json 'result("limits.memlock").status == "fail"'
}
