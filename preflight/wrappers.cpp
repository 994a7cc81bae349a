// Programs that run a command much as it would have run anyway.
#include <algorithm>

#include "core/input.h"
#include "preflight/tool.h"

namespace cluster_check {
namespace {

struct Wrapper {
    std::string_view name;
    std::string_view flags;
    std::string_view valued;
    std::size_t operands = 0;  ///< Between its options and the command.
};

constexpr Wrapper wrappers[] = {
    {"env", "i v debug ignore-environment", "u unset"},
    {"nice", "[0-9]", "n adjustment"},
    {"nohup", "", ""},
    {"numactl", "a b l all balancing localalloc",
     "C i m N P p cpunodebind interleave membind physcpubind preferred*"},
    {"stdbuf", "", "e i o error input output"},
    {"taskset", "a c all-tasks cpu-list", "", 1},
    {"time", "a p q v append portability quiet verbose", "f o format output"},
    {"timeout", "v foreground preserve-status verbose", "k s kill-after signal", 1},
};

}  // namespace

Words read_wrapper(Words words, Reading& reading) {
    const Wrapper& wrapper =
        *std::find_if(std::begin(wrappers), std::end(wrappers),
                      [&](const Wrapper& each) { return each.name == base_name(words[0]); });
    const bool env = wrapper.name == "env";
    Words rest = read_options(wrapper.name, words.subspan(1),
                              {Syntax::Style::getopt, wrapper.flags, wrapper.valued}, reading,
                              [&](auto name, auto&) {
                                  if (env && !among("v debug", name))
                                      throw BadInput{"what it removes is still judged"};
                              });
    for (; env && !rest.empty() && is_assignment(rest[0]); rest = rest.subspan(1)) {
        reading.job.environment.push_back(rest[0]);
    }
    return rest.subspan(std::min(wrapper.operands, rest.size()));
}

}  // namespace cluster_check
