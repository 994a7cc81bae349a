# shellcheck shell=bash
# A name service and servers of the test's own, inside its namespaces.
: "${work:?}" "${tools:?}"

# private_names SERVICES LINE...: the order of look-ups, and what /etc/hosts holds.
private_names() {
    need_root
    echo "hosts: $1" >"$work/nsswitch.conf"
    echo "nameserver 127.0.0.1" >"$work/resolv.conf"
    printf '%s\n' "127.0.0.1 localhost" "${@:2}" >"$work/hosts"
    local file
    for file in nsswitch.conf resolv.conf hosts; do
        [[ $work/$file -ef /etc/$file ]] || mount --bind "$work/$file" "/etc/$file"
    done
}

# mute_server PORT...: they take connections and never say anything.
mute_server() {
    need_root
    background "$tools/mute_server" "$@" >"$work/mute.$1"
    eventually grep -q ready "$work/mute.$1"
}
