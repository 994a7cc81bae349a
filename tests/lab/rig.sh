# shellcheck shell=bash
# What the labs share. Each lives in the folder $dir.

die() { echo "${0##*/}: $*" >&2; exit 1; }

# claim_folder KIND: makes $dir, with the mark that lets "down" remove it.
claim_folder() {
    [[ -z $(ls -A "$dir" 2>/dev/null) ]] || die "$dir is not empty"
    mkdir -p "$dir"
    : >"$dir/.$1-rig"
}

# The rest is for labs in private PID, mount and network namespaces.

# The first step of the namespaces' init, while /proc is still the caller's.
become_init() {
    local stat
    read -ra stat </proc/self/stat
    echo "${stat[0]} ${stat[21]}" >"$dir/init"
    mount -t proc proc /proc
}

# Prints the PID of that init; the start time guards against PID reuse.
init_pid() {
    local pid started
    [[ -s $dir/init ]] && read -r pid started <"$dir/init" &&
        [[ $(cut -d' ' -f22 "/proc/$pid/stat" 2>/dev/null) == "$started" ]] && echo "$pid"
}

# enter_namespaces CMD...
enter_namespaces() {
    local pid
    pid=$(init_pid) || die "not running in $dir"
    exec nsenter -t "$pid" --pid --mount --net --uts env -C "$PWD" "$@"
}

# end_namespaces KIND: stops everything in them, and removes $dir if it has that mark.
end_namespaces() {
    [[ -e $dir/.$1-rig ]] || return 0
    local pid
    if pid=$(init_pid); then
        kill -KILL "$pid" # takes every process of the namespace with it
        while init_pid >/dev/null && ! grep -qs '^State:.Z' "/proc/$pid/status"; do sleep 0.05; done
    fi
    rm -rf "$dir"
}
