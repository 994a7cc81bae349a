# shellcheck shell=bash
# Time and memory at ten times the processes, mounts, devices, CPUs and config entries. The peer is
# ten times the smaller run, so a ratio of about 1 or less is linear growth.
: "${program:?}" "${work:?}"

# In memory, as /sys and /proc are. On a disk, so many small files take minutes to make and remove.
tree=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$tree"' EXIT
config=$work/growth.toml

# plant COUNT AWK: runs AWK for each n below COUNT. In it, put(PATH, LINE) adds a line to a file of
# the tree, and entry(ID, KEYS) adds a [[check]] to the config.
plant() {
    local body='function entry(id, keys) { printf "[[check]]\nid = \"%s\"\n%s\n", id, keys >config }
        BEGIN { for (n = 0; n < count; ++n) {'"$2"'} }'
    awk -v count="$1" -v config=/dev/null -v tree="$tree" "$body"'
        function put(path, line) { sub("/[^/]*$", "", path); print tree path }' | sort -u | xargs -r mkdir -p
    awk -v count="$1" -v config="$config" -v tree="$tree" "$body"'
        function put(path, line) { print line >>(tree path); close(tree path) }'
}

# Half of them are in jobs, and the rest are strays of other users.
processes() {
    plant "$1" 'at = "/proc/" n + 2; name = n == 0 ? "slurmd" : n == 1 ? "slurmstepd" : "solver"
        put(at "/stat", n + 2 " (" name ") S " (n % 2 ? 3 : 1) " 1 1 0 -1 0 0 0 0 0 9 9 0 0 20 0 1 0 5 4096 1")
        put(at "/status", "Uid:\t" 2000 + n % 20 "\t0\t0\t0")
        if (n > 0) continue
        put("/proc/uptime", "9000.0 1.0")
        entry("daemon.running", "process = \"absent\"")
        entry("process.usage", "max_age = \"1m\"")'
}

mounts() {
    plant "$1" 'put("/proc/self/mountinfo", n + 2 " 1 0:" n " / /net/" n " rw - nfs4 server:/" n " rw,hard")
        if (n == 0) entry("fs.mounts", "path = \"/net/" n "\"\ntype = \"nfs*\"")'
}

# Each is an InfiniBand card in a slot of its own, with an interface and a count of PCIe errors.
devices() {
    plant "$1" 'slot = sprintf("%04x:00:01.0", n); card = sprintf("%04x:01:00.0", n)
        at = "/sys/devices/pci0000:00/" slot; put(at "/class", "0x060400"); at = at "/" card
        put(at "/class", "0x020700"); put(at "/current_link_width", 16); put(at "/max_link_width", 16)
        put(at "/aer_dev_fatal", "TOTAL_ERR_FATAL 0"); put(at "/aer_dev_correctable", "TOTAL_ERR_COR 1")
        at = at "/infiniband/mlx5_" n; put(at "/fw_ver", "28.39"); at = at "/ports/1/"
        put(at "state", "4: ACTIVE"); put(at "rate", "400 Gb/sec"); put(at "counters/symbol_error", 1)
        at = "/sys/class/net/ib" n; put(at "/operstate", "up"); put(at "/mtu", 2044)
        if (n == 0) entry("net.links", "interface = \"ib*\"")'
    mkdir -p "$tree"/sys/{bus/pci/devices,class/infiniband}
    (cd "$tree/sys/bus/pci/devices" && ln -s ../../../devices/*/*:*{,/*:*} .)
    (cd "$tree/sys/class/infiniband" && ln -s ../../devices/*/*:*/*:*/infiniband/* .)
}

# One socket, and COUNT a multiple of 32, which is the width of a word in the kernel's masks.
# Each CPU has masks as wide as the machine, so this input itself grows faster than COUNT.
cpus() {
    plant "$1" 'at = "/sys/devices/system/cpu/"; if (n == 0) put(at "online", "0-" count - 1); at = at "cpu" n
        own = 2 ^ (n % 4) substr("0000000", 1, int(n % 32 / 4)); for (i = 32; i <= n; i += 32) own = own ",00000000"
        all = "ffffffff"; for (i = 32; i < count; i += 32) all = all ",ffffffff"
        put(at "/topology/thread_siblings", own); put(at "/topology/core_siblings", all)
        put(at "/topology/core_siblings_list", "0-" count - 1)
        put(at "/cpufreq/scaling_governor", "performance"); put(at "/cpufreq/scaling_max_freq", 3000000)
        put(at "/thermal_throttle/core_throttle_count", 1)'
}

# Each comes with a waiver for one host.
entries() {
    plant "$1" 'put("/etc/" n, "no")
        entry("file.contents", "path = \"/etc/" n "\"\nmatch = \"yes\"\nhosts = \"!login[1-4]\"")
        printf "[[waiver]]\ncheck = \"file\"\nhosts = \"cn%d\"\nreason = \"known\"\n", n >config'
}

# grow WHAT COUNT: a run on the tree, and a replay of it, at COUNT and at ten times as many.
grow() {
    local count times=() peaks=() options="--timeout 5m --format json"
    local run="$program --sysroot $tree --config $config $options" replay="$program --replay $work/snapshot $options"
    for count in "$2" $(($2 * 10)); do
        find "$tree" -mindepth 1 -delete && mkdir "$tree/proc" && : >"$config"
        "$1" "$count"
        "$program" snapshot -q --sysroot "$tree" --config "$config" --timeout 5m -o "$work/snapshot"
        times+=("$(median_ms 3 "$run")" "$(median_ms 3 "$replay")")
        # shellcheck disable=SC2086
        peaks+=("$(peak_mb $run)")
    done
    row "$count $1" "${times[2]}" ms "10 x that of $2" "$(jq -n "10 * ${times[0]}")"
    row "$count $1, replayed" "${times[3]}" ms "10 x that of $2" "$(jq -n "10 * ${times[1]}")"
    row "$count $1, peak memory" "${peaks[1]}" MB "10 x that of $2" "$(jq -n "10 * ${peaks[0]}")"
}

grow processes 1000
grow mounts 2000
grow devices 100
grow cpus 96
grow entries 300
