// Each of NHC's checks, and what it becomes.
#include "tests/nhc/imported.h"

namespace cluster_check::nhc {
namespace {

TEST_CASE("translate: hardware") {
    CHECK(became("check_hw_cpuinfo 2 48 96") == "cpu.topology packages=2 cores=48 threads=96");
    CHECK(became("check_hw_cpuinfo '' 48") == "cpu.topology cores=48");
    CHECK(became("check_hw_cpuinfo 64 64 64") == "cpu.topology threads=64");
    CHECK(became("check_hw_physmem 1024 2gb") == "memory.size min=1MiB max=2GiB");
    CHECK(became("check_hw_mem 8G 8G 1g") == "memory.size min_with_swap=7GiB max_with_swap=9GiB");
    // 910 + 91 reaches 1000, and 1111 - 111 does not pass it.
    CHECK(became("check_hw_physmem 1000 1000 10%") == "memory.size min=910KiB max=1111KiB");
    CHECK(became("check_hw_swap 0kB 0kB 3%") == "memory.size min_swap=0 max_swap=0");
    CHECK(became("check_hw_swap_free 1mb") == "memory.size min_free_swap=1MiB");
    CHECK(became("check_hw_ib 200 mlx5_0:1") == "fabric.ports port=mlx5_0:1 min_rate=200Gb/s");
    CHECK(became("check_hw_ib 56") == "fabric.ports min_active=1 min_best_rate=56Gb/s");
    CHECK(became("check_hw_eth 'ib*'") == "net.links interface=ib* up=false");
    CHECK(became("check_hw_gm myri0") ==
          "file.contents path=/proc/modules match=gm * | net.links interface=myri0 up=false");
    CHECK(became("MCELOG_MAX_CORRECTED_RATE=5 check_hw_mcelog") ==
          "memory.ecc max_corrected=5 max_uncorrected=0");
    CHECK(became("check_nvsmi_healthmon") == "gpu.health model=*");
    CHECK(became("check_nv_healthmon") == "command.run argv=nvidia-healthmon,-e,-v queue=nhc");
    CHECK(became("check_dmi_data_match -n -h 0x0D -t 17 Memory Device: '*'") ==
          "node.dmi match=!Memory Device: * type=17 handle=0x0D");
    CHECK(became("check_dmi_raw_data_match ! /x/") == "node.dmi match=!/x/ raw=true");
}

TEST_CASE("translate: file systems") {
    CHECK(became("check_fs_mount_rw /dev/pts '/(none|devpts)/' devpts") ==
          "fs.mounts path=/dev/pts type=devpts source=/(none|devpts)/ options=rw");
    CHECK(
        became("check_fs_mount -0 -t 'nfs*' -t '!nfs4' -o '*hard*' -f /a") ==
        "fs.mounts path=/a type=nfs* option_list=*hard* WARN | fs.mounts path=/a type=!nfs4 WARN");
    CHECK(became("check_fs_mount_ro -F /a /b") ==
          "fs.mounts path=/a options=ro | fs.mounts path=/b options=ro");
    CHECK(became("check_fs_mount -e 'mount /a' -f /a") == "fs.mounts path=/a REPAIR mount,/a");
    CHECK(became("check_fs_used / 90%") == "fs.space path=/ max_used=89%");
    CHECK(became("check_fs_used / 1M") == "fs.space path=/ max_used=1023KiB");
    CHECK(became("check_fs_iused / 1k") == "fs.space path=/ max_used_inodes=999");
    CHECK(became("check_fs_free /dev/shm 10%") == "fs.space path=/dev/shm min_free=10%");
    CHECK(became("check_fs_size / '' 1T") == "fs.space path=/ max_size=1TiB");
    CHECK(became("check_fs_inodes / 1k 2M") ==
          "fs.space path=/ min_inodes=1000 max_inodes=2000000");
}

TEST_CASE("translate: files and commands") {
    CHECK(became("check_file_test /a -s -u -g") == "file.test path=/a mode_has=6000 min_size=1");
    CHECK(became("check_file_test -L -d /a") ==
          "file.test path=/a kind=link | file.test path=/a kind=directory");
    CHECK(became("check_file_test -! -e /a") == "file.test path=/a negate=true");
    CHECK(became("check_file_stat -U root -o 60 -N 5 /a") ==
          "file.test path=/a follow=false user=root min_age=61s | file.test path=/a follow=false "
          "max_age=5s age_since=changed");
    CHECK(became("check_file_contents /a '@(x|y.z)*' '![!a]b' //") ==
          R"(file.contents path=/a match=/^(x|y\.z).*$/,![!a]b,*)");
    CHECK(became("check_cmd_output -r 2 -m a -m '!b' -e 'ls -l'") ==
          "command.run argv=ls,-l exit=2 output=a,!b");
    CHECK(became("check_cmd_dmesg -m '!/Xid/' -M 'Reboot it'") ==
          "command.run argv=dmesg output=!/Xid/ remedy=Reboot it");
    CHECK(planned("* || export A=1 VERBOSE=1\n* || B=2 /bin/own -x") ==
          "command.run argv=/bin/own,-x environment=A=1,B=2 queue=nhc");
}

TEST_CASE("translate: processes and the network") {
    CHECK(became("check_ps_service -u root -S sshd") ==
          "daemon.running process=*sshd user=root REPAIR /sbin/service,sshd,start");
    CHECK(became("check_ps_service -0r -d rpc.statd nfslock") ==
          "daemon.running process=*rpc.statd WARN REPAIR /sbin/service,nfslock,restart");
    CHECK(became("check_ps_service -f -m '*x -y' -E 'a; b' x") ==
          "daemon.running process=* args=*x -y running=false REPAIR bash,-c,a; b");
    CHECK(became("check_ps_blacklist sshd '!root' -D") ==
          "daemon.running process=* user=!root args=*sshd -D* running=false");
    CHECK(became("check_ps_time -A -m '/opt/*' 2m5s") ==
          "process.usage command=/^/opt/.*( |$)/ system_users=true max_cpu_time=125s");
    CHECK(became("check_ps_mem -k 1g") ==
          "process.usage system_users=false max_virtual=1GiB REPAIR " +
              nhc_argv("check_ps_mem -k 1g"));
    CHECK(became("check_ps_loadavg '' 8") == "cpu.load max_5m=8");
    CHECK(became("check_ps_unauth_users -n ops log syslog") ==
          "process.strays max=0 allow_users=ops WARN");
    CHECK(became("check_ps_userproc_lineage") == "process.strays max=0 by_user=false");
    CHECK(became("check_net_ping -i 0.25 -c 2 a b") ==
          "net.ping host=a,b count=2 wait=1s interval=0.25s ttl=2");
    CHECK(became("check_net_socket -! -p tcp -l '*:23' -E 'a b'") ==
          "net.socket local=*:23 protocol=tcp exists=false REPAIR a,b");
}

TEST_CASE("translate: what cannot be said goes to NHC whole") {
    for (const std::string code :
         {"check_site 8", "check_ps_kswapd 1800000 100", "check_moab_rm", "check_hw_eth $(ls)",
          "check_hw_eth eth{0,1}", "check_hw_eth $UNSET", "check_hw_eth a || check_hw_eth b",
          "if true; then check_hw_eth a; fi", "check_fs_mount -E x -f /", "check_fs_mount -Z /",
          "check_file_test -N /a", "check_file_test -! -e /a /b",
          "check_file_contents /a '!(x)y' '/(/'", "check_fs_free / much",
          "check_hw_physmem 2G 1G"}) {
        CHECK(became(code) == by_nhc(code));
    }
}

TEST_CASE("translate: equal lines stay apart") {
    std::string text;
    for (int i = 0; i < 16; ++i)
        text += "* || check_hw_ib 200\n* || check_ps_service sshd\n* || own\n";
    CHECK(split(planned(text), '|').size() == 48);
}

}  // namespace
}  // namespace cluster_check::nhc
