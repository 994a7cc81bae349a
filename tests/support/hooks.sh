# shellcheck shell=bash
# For tests of hooks, which take no arguments and so use the usual places.
: "${work:?}" "${build:?}"

hooks=$work/libexec/cluster-check

# Gives the test its own /etc, /var/lib and /dev/log, and the hooks' links in $hooks. What reaches
# syslog lands in $work/syslog.
hook_site() {
    need_root
    need_programs busybox
    mkdir -p /run/etc/{upper,scratch} /run/dev/shm "$hooks"
    mount -t overlay -o lowerdir=/etc,upperdir=/run/etc/upper,workdir=/run/etc/scratch overlay /etc ||
        skip "needs overlay mounts"
    rm -rf /etc/cluster-check
    mkdir /etc/cluster-check
    mount -t tmpfs -o mode=755 tmpfs /var/lib
    local device
    for device in /dev/{null,zero,urandom,random,fuse}; do
        if [[ -e $device ]]; then touch "/run$device" && mount --bind "$device" "/run$device"; fi
    done
    ln -s /proc/self/fd /run/dev/fd
    mount --rbind /run/dev /dev
    background busybox syslogd -n -O "$work/syslog"
    eventually test -S /dev/log
    cp -P "$build"/hook-links/* "$hooks"
    hostname cn001
}

# site_config PATH LINE...: every hook wants PATH to exist. The lines start inside [drain].
site_config() {
    local hook
    {
        printf '%s\n' '[[check]]' 'id = "file.test"' "path = \"$1\"" \
            '[profile.site]' 'checks = ["file.test", "fs.mounts", "command.run"]'
        for hook in "$hooks"/*; do printf '[hook.%s]\nprofile = "site"\n' "${hook##*/}"; done
    } >/etc/cluster-check/next
    mv /etc/cluster-check/next /etc/cluster-check/config.toml
    mkdir -p /etc/cluster-check/conf.d
    printf '%s\n' '[drain]' "${@:2}" >/etc/cluster-check/more
    mv /etc/cluster-check/more /etc/cluster-check/conf.d/more.toml
}

logged() { grep -qF -- "$1" "$work/syslog"; }
expect_log() { eventually logged "$1"; }
