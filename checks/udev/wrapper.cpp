#include "checks/udev/wrapper.h"

#include <fmt/core.h>

#include "core/escape.h"

namespace cluster_check::udev_wrapper {

Remedy wrap(const std::string& program) {
    const std::string wrapper =
        "~/.local/bin/" + shell_quote(fmt::format("{}-no-udev", base_name(program)));
    const std::string line =
        R"(LD_LIBRARY_PATH="$HOME/.local/lib/no-udev${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" exec )" +
        shell_quote(program) + R"( "$@")";
    return {Who::user,
            fmt::format("If the time goes to a device scan, call it through a wrapper, {}, that "
                        "gives it alone an empty libudev. Never export that path: mpirun and all "
                        "else that uses libudev would stop.",
                        wrapper),
            fmt::format("mkdir -p ~/.local/bin ~/.local/lib/no-udev && "
                        "cc -shared -x c /dev/null -o ~/.local/lib/no-udev/libudev.so.1 && "
                        "ln -sf libudev.so.1 ~/.local/lib/no-udev/libudev.so.0 && "
                        "printf '%s\\n' '#!/bin/sh' {0} >{1} && chmod +x {1}",
                        shell_quote(line), wrapper)};
}

}  // namespace cluster_check::udev_wrapper
