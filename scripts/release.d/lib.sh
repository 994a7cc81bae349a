# shellcheck shell=bash disable=SC2154
# What the steps of scripts/release-check share: an ordinary user, a clone and a bare Debian.

home=$folder/home
clone=$home/cluster-check
origin=$folder/origin.git
become_user=(setpriv --reuid=65534 --regid=65534 --clear-groups --)
plain_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# as_user [NAME=VALUE...] COMMAND...: as nobody, with a home of its own and the system's PATH.
as_user() { "${become_user[@]}" env -u XDG_CONFIG_HOME -u XDG_CACHE_HOME HOME="$home" PATH="$plain_path" "$@"; }

# update_clone FOLDER [RUNNER...]: files that did not change keep their times, and so their objects.
update_clone() {
    [[ -d $1 ]] || "${@:2}" git clone --quiet "file://$origin" "$1"
    "${@:2}" git -C "$1" fetch --quiet
    "${@:2}" git -C "$1" reset --quiet --hard origin/main
}

# Puts HEAD into a repository that the user can read, and brings the user's clone up to it.
publish_head() {
    install -d "$folder"
    install -d -o 65534 -g 65534 "$home"
    [[ -d $origin ]] || git init --quiet --bare --initial-branch=main "$origin"
    git -C "$origin" fetch --quiet --update-shallow "$project" +HEAD:main
    (
        cd "$home" || exit
        as_user git config --global safe.directory "$origin"
        update_clone "$clone" as_user
    )
}

# main_job COMMAND...: the program that this starts checks the machine, and can both pass and fail
# it. It runs with no network, and the caller has made it run as the user.
main_job() {
    local status=0
    unshare --net "$@" --format json >report.json || status=$?
    jq -r '[.results[].status] | group_by(.) | map("\(length) \(.[0])") | join(", ")' report.json
    jq -r '.results[] | select(.status == "error") | "error: \(.check): \(.summary)"' report.json
    jq -e '[.results[].status] | all(. != "error") and (map(select(. == "pass")) | length) >= 10' report.json
    ((status <= 1))
    status=0
    unshare --net "$@" memory.size --set memory.size.min=900TiB >report.txt || status=$?
    ((status == 1))
    grep '^FAIL  memory.size' report.txt
}

# user_job [LOADER...] PROGRAM: the main job, as the user and with an empty environment.
user_job() { main_job "${become_user[@]}" env -i "$@"; }

# unit_tests BUILD_FOLDER
unit_tests() {
    unshare --net "${become_user[@]}" env HOME="$home" PATH="$plain_path" \
        ctest --test-dir "$1" -R '^unit/' -j "$(nproc)" --output-on-failure --no-tests=error
}

# Sets $root to a new minimal Debian of this machine's release, in which no daemon may start.
fresh_root() {
    local bare=$folder/bare-debian release
    if [[ ! -d $bare ]]; then
        release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
        rm -rf --one-file-system "$bare.new"
        debootstrap --variant=minbase "$release" "$bare.new" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
        mv "$bare.new" "$bare"
    fi
    root=$work/root
    cp -a "$bare" "$root"
    cp /etc/hosts /etc/resolv.conf "$root/etc/"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
    mount --rbind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount --bind -o ro /sys "$root/sys"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
    mount -t tmpfs tmpfs "$root/dev/shm"
    trap 'umount --lazy "$root" && rm -rf --one-file-system "$work"' EXIT
}

# in_root [NAME=VALUE...] COMMAND...: as root there, with nothing of this environment but a proxy.
in_root() {
    chroot "$root" env -i HOME=/root PATH="$plain_path" ${http_proxy:+"http_proxy=$http_proxy"} "$@"
}
