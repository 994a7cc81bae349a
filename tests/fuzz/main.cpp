// libFuzzer's way in. $FUZZ_TARGET names the parser.
#include <algorithm>
#include <cstdlib>

#include "core/input.h"
#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cluster_check;
    static const fuzz::Target target = [] {
        std::vector<std::string_view> names;
        for (const fuzz::Target& each : fuzz::targets()) names.push_back(each.name);
        const char* const wanted = std::getenv("FUZZ_TARGET");
        return fuzz::targets()[choose("target", wanted == nullptr ? "" : wanted, names)];
    }();
    fuzz::attempt(target, {reinterpret_cast<const char*>(data), size});
    return 0;
}
