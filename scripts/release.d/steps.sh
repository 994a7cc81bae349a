# shellcheck shell=bash disable=SC2154
# The steps of scripts/release-check. Each starts in an empty folder, $work, outside any checkout.

# An ordinary user clones a git URL, builds with the system's compiler, and installs at home.
step_clone() {
    as_user "$clone/scripts/run" --version
    user_job "$clone/build/cluster-check"
    as_user rm -rf "$home/.local"/{bin,lib,libexec,share/{man,cluster-check}}
    as_user cmake --build "$clone/build" -j "$(nproc)"
    as_user cmake --install "$clone/build" --prefix "$home/.local"
    user_job "$home/.local/bin/cluster-check"
}

# The same without root's help: the system's headers and compiler are out of sight. The folders are
# those of scripts/package, which then has little left to build.
step_conda() {
    local environment=$clone/build-package/conda hidden
    install -D "$(type -P micromamba)" bin/micromamba
    for hidden in /usr/include /usr/lib/gcc /usr/share/cmake-*; do mount -t tmpfs -o ro tmpfs "$hidden"; done
    # shellcheck disable=SC2016
    as_user PATH="$work/bin:$plain_path" CMAKE_BUILD_TYPE=Release CLUSTER_CHECK_BUILD="$clone/build-package/build" \
        bash -c 'source "$1/scripts/common.sh" && in_conda "$2" "$1/scripts/run" --version' - "$clone" "$environment"
    mount -t tmpfs -o ro tmpfs "$environment"
    user_job "$clone/build-package/build/cluster-check"
}

step_packages() {
    local out=$clone/build-package/out old=$clone/build-package/conda/x86_64-conda-linux-gnu/sysroot/lib64
    install -D "$(type -P micromamba)" bin/micromamba
    as_user PATH="$work/bin:$plain_path" "$clone/scripts/package"
    (cd "$out" && sha256sum --check SHA256SUMS)
    fresh_root
    local job_in_root=(chroot --userspec=65534:65534 "$root" env -i)

    say "the .deb, in a bare Debian"
    cp "$out"/*.deb "$root/tmp/package.deb"
    in_root dpkg --install /tmp/package.deb
    main_job "${job_in_root[@]}" /usr/bin/cluster-check
    in_root /usr/libexec/cluster-check/slurm-prolog --version
    [[ -z $(in_root dpkg --verify cluster-check) ]]
    in_root dpkg --purge cluster-check
    [[ -z $(find "$root"/{etc,usr} -name '*cluster-check*') ]]

    say "the .rpm's contents, likewise"
    rpm --query --requires --package "$out"/*.rpm
    rpm --root "$root" --dbpath /tmp/rpm --install --nodeps "$out"/*.rpm
    main_job "${job_in_root[@]}" /usr/bin/cluster-check
    rpm --root "$root" --dbpath /tmp/rpm --verify --nodeps cluster-check
    rpm --root "$root" --dbpath /tmp/rpm --erase cluster-check
    [[ -z $(find "$root"/{etc,usr} -name '*cluster-check*') ]]

    say "the tarball's program, copied alone: there, here, and on glibc 2.28 itself"
    tar -xzf "$out"/*.tar.gz
    cp cluster-check-*/bin/cluster-check "$root/tmp/"
    main_job "${job_in_root[@]}" /tmp/cluster-check
    user_job "$root/tmp/cluster-check"
    user_job "$old/ld-2.28.so" --inhibit-cache --library-path "$old" "$root/tmp/cluster-check"
}

# One build serves this step and the next: by clang, with libudev's header and library emptied.
build_with_clang_and_no_libudev() {
    local file
    touch -d @0 empty
    for file in /usr/include/libudev.h /usr/lib/*/libudev.so.1; do mount --bind empty "$file"; done
    as_user CXX=clang++ cmake -S "$clone" -B "$clone/build-clang" -G Ninja \
        -DCLUSTER_CHECK_UDEV=OFF -DCLUSTER_CHECK_TESTS=ON -DCLUSTER_CHECK_WERROR=ON
    as_user ninja -C "$clone/build-clang" -j "$(nproc)" -k 0
    umount /usr/include/libudev.h /usr/lib/*/libudev.so.1
}

step_clang() {
    build_with_clang_and_no_libudev
    readelf -p .comment "$clone/build-clang/cluster-check" | grep 'clang version'
    unit_tests "$clone/build-clang"
    user_job "$clone/build-clang/cluster-check"
}

step_no_libudev() {
    build_with_clang_and_no_libudev
    local program=$clone/build-clang/cluster-check
    as_user "$program" udev.devices udev.scan --format json >report.json
    jq -e '[.results[].status] == ["pass", "skip"]' report.json
    mount --bind empty /usr/lib/*/libudev.so.1
    user_job "$program"
}

step_aarch64() {
    local cross=$clone/build-aarch64 libraries=/usr/aarch64-linux-gnu/lib
    # Not qemu's -L, which would show that folder in place of /.
    local emulator=(qemu-aarch64 "$libraries/ld-linux-aarch64.so.1" --library-path "$libraries")
    # Debian keeps one header of hwloc for each architecture. What we use of it is the same in all.
    as_user mkdir -p "$cross/include"
    as_user cp -rp /usr/include/x86_64-linux-gnu/hwloc "$cross/include/"
    local options=(-S "$clone" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
        -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ "-DCMAKE_CXX_FLAGS=-idirafter $cross/include")

    say "without an emulator, the manual is left out"
    as_user rm -rf "$cross/plain"
    as_user cmake "${options[@]}" -B "$cross/plain" 2>&1 | grep 'No man pages'
    as_user ninja -C "$cross/plain" -t commands all >commands.txt
    if grep make-manual commands.txt "$cross/plain/cmake_install.cmake"; then return 1; fi

    as_user cmake "${options[@]}" -B "$cross" -DCLUSTER_CHECK_TESTS=ON -DCLUSTER_CHECK_WERROR=ON \
        "-DCMAKE_CROSSCOMPILING_EMULATOR=$(IFS=';' && echo "${emulator[*]}")"
    as_user ninja -C "$cross" -j "$(nproc)" -k 0 cluster-check unit-tests manuals
    readelf -h "$cross/cluster-check" | grep AArch64
    grep -c '^## ' "$cross/manual/checks.md"
    unit_tests "$cross"
    user_job "$(type -P qemu-aarch64)" "${emulator[@]:1}" "$cross/cluster-check"
}

# The README's two commands, where nothing has been installed. Only the objects and apt's downloads
# are kept from one run to the next.
step_readme() {
    fresh_root
    update_clone "$folder/root-clone"
    mkdir -p "$root/src" "$folder/apt/partial"
    mount --bind "$folder/root-clone" "$root/src"
    mount --bind "$folder/apt" "$root/var/cache/apt/archives"
    # CMake must find everything anew.
    rm -f "$root/src/build/"{build.ninja,CMakeCache.txt}
    local there=(--chdir=/src CMAKE_BUILD_TYPE="$CMAKE_BUILD_TYPE")
    in_root env "${there[@]}" scripts/run --version
    main_job chroot "$root" env -i --chdir=/src PATH="$plain_path" scripts/run
    in_root env "${there[@]}" scripts/test -R '^unit/core/|^system/install/(an_inst|the_example|the_man|.*sh_comp)' | tee log
    if grep '^ *[0-9]* SKIPPED: ' log; then return 1; fi
}
