# shellcheck shell=bash
# gpu.health through tests/tools/libnvml.cpp, which speaks NVML's ABI.
: "${work:?}" "${tools:?}" "${lab:?}" "${project:?}"

# gpus FAKE_NVML VERDICT [PARAM=VALUE...]
gpus() {
    local setting settings=()
    for setting in "${@:3}"; do settings+=(--set "gpu.health.$setting"); done
    FAKE_NVML=$1 check gpu.health --set "gpu.health.library=$tools/libnvml.so" "${settings[@]}"
    expect_verdict gpu.health "$2"
}

# The stand-in's GPUs would be taken for a part of the real ones.
need_no_gpu() { [[ ! -e /proc/driver/nvidia ]] || skip "needs a machine without NVIDIA's driver"; }

test_declarations_agree_with_nvidias_header() {
    local folder
    for folder in "${NVML_INCLUDE:-}" /usr/local/cuda/include /usr/include; do
        [[ -f $folder/nvml.h ]] || continue
        grep -q NVML_ERROR_DEPRECATED "$folder/nvml.h" || continue
        grep -q NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET "$folder/nvml.h" || continue
        c++ -std=c++20 -fsyntax-only -w -I"$project" -I"$folder" "$project/tests/system/nvml_abi.cpp"
        return
    done
    skip "needs nvml.h of CUDA 12.8 or later; NVML_INCLUDE may name its folder"
}

test_healthy_gpus() {
    need_no_gpu
    gpus "" pass count=4 'model=Test*' 'driver=580.*' ecc=true nvlinks=12 max_processes=0 max_temperature=35
    expect_json '.results[0].summary == "4 x Test GPU, driver 580.65.06"'
    expect_json '.results[0].facts | .count == 4 and .nvlinks == 12 and .vbios == "96.00.01"'
    gpus "corrected=9 busy=100 slowdown=0x4 fabric=3" pass
    gpus "slowdown=0x9 fabric=3 fabric_status=3 recovery=1 field_status=3" pass
    gpus "1.mig=1 1.nvlinks=0" pass nvlinks=12
}

test_each_fault_names_its_gpu() {
    need_no_gpu
    local at='(0000:12:00.0)'
    gpus 2.uncorrected=1 "fail ecc-uncorrected$at"
    expect_json '.results[0].findings[0].action == "hold"'
    gpus 2.uncorrected=1 pass max_uncorrected=1
    gpus 2.remap_failed=1 "fail remap-failed$at"
    gpus 2.remap_pending=1 "warn remap-pending$at"
    gpus "nvmlDeviceGetRemappedRows=3 2.retire_pending=1" "warn remap-pending$at"
    gpus 2.recovery=2 "fail needs-reset$at"
    gpus 2.nvmlDeviceGetTemperature=16 "fail needs-reset$at"
    gpus 2.slowdown=0x48 "warn slowdown$at"
    gpus "nvmlDeviceGetCurrentClocksEventReasons=13 2.slowdown=0x88" "fail slowdown$at" fail_slowdown=true
    gpus 2.temperature=91 "fail too-hot$at" max_temperature=90
    gpus 2.nvlinks=11 "warn nvlink-down$at"
    gpus 2.ecc=0 "fail unexpected$at" ecc=true
    gpus "2.pid=$$" "fail leftover$at" max_processes=0
    gpus 2.nvmlDeviceGetTotalEccErrors=999 "error unreadable$at"
    gpus 2.nvmlDeviceGetEccMode=3 "error unreadable$at" ecc=true
    gpus fabric=2 "fail fabric-manager"
    gpus "fabric=3 2.fabric_status=10" "fail fabric-manager"
    gpus "" "fail unexpected(driver)" 'driver=570.*'
    gpus nvmlInit_v2=18 "fail driver-mismatch"
    gpus crash=1 "error unreadable"
}

test_incident_29_a_slow_link_matters_only_when_busy() {
    need_no_gpu
    gpus "generation=1" pass
    gpus "busy=100 1.generation=2" "warn slow-link(0000:11:00.0)"
    expect_json '.results[0].findings[0] | .observed == "Gen2 x16 while 100% busy" and .expected == "Gen5 x16"'
}

test_incident_30_a_lost_gpu_leaves_the_others_judged() {
    need_no_gpu
    gpus "1.nvmlDeviceGetHandleByIndex_v2=15 3.remap_pending=1" "fail gpu-lost(GPU 1) remap-pending(0000:13:00.0)"
    expect_json '.results[0].findings[0].action == "hold"'
    gpus 1.nvmlDeviceGetName=15 "fail gpu-lost(0000:11:00.0)"
    gpus count=3 "fail count" count=4
}

test_the_bus_leads_to_the_library() {
    need_root
    need_no_gpu
    check gpu.health
    expect_verdict gpu.health skip

    local card=$work/bus/0000:10:00.0
    mkdir -p "$card" lib
    echo 0x030200 >"$card/class"
    echo 0x10de >"$card/vendor"
    mount --bind bus /sys/bus/pci/devices || skip "needs a PCI bus"
    check gpu.health
    expect_verdict gpu.health "fail no-driver(0000:10:00.0)"

    ln -s ../nvidia "$card/driver"
    cp "$tools/libnvml.so" lib/libnvidia-ml.so.1
    FAKE_NVML=count=1 LD_LIBRARY_PATH=$work/lib check gpu.health
    expect_verdict gpu.health pass
}

test_a_gpu_that_nvml_drops_is_told_from_one_that_is_withheld() {
    need_root
    need_no_gpu
    mkdir -p driver/nvidia/gpus/0000:{10,11}:00.0
    printf 'Device Minor: \t 0\n' >driver/nvidia/gpus/0000:10:00.0/information
    printf 'Device Minor: \t 1\n' >driver/nvidia/gpus/0000:11:00.0/information
    mount --bind driver /proc/driver
    cp -a /dev/null null
    mount -t tmpfs -o mode=755 tmpfs /dev
    cp -a null /dev/null
    install -m 600 /dev/null /dev/nvidia1
    gpus count=1 "fail gpu-lost(0000:11:00.0)"
    gpus "count=2 1.nvmlDeviceGetHandleByIndex_v2=999" "fail gpu-lost(0000:11:00.0)"

    cp "$tools/libnvml.so" .
    FAKE_NVML=count=1 run as_user cluster-check --format json --state-dir "$work/state" gpu.health \
        --set "gpu.health.library=$work/libnvml.so"
    expect_verdict gpu.health pass
}

test_a_hung_call_costs_one_check_and_is_not_repeated() {
    need_root
    need_no_gpu
    "$lab/hungmount.sh" up "$work/rig"
    on_exit "$lab/hungmount.sh" down "$work/rig"
    local command=(env "FAKE_NVML=hang=$work/rig/mnt/x" "$lab/hungmount.sh" exec "$work/rig"
        cluster-check --format json --state-dir "$work/state" --timeout 2s gpu.health limits.files
        --set "gpu.health.library=$tools/libnvml.so")
    run "${command[@]}"
    expect_verdict gpu.health "error unreadable"
    expect_json 'result("limits.files").status != "error"'
    run "${command[@]}"
    expect_out "of an earlier run is still waiting"
}
