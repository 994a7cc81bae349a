#include "checks/catalog.h"

namespace cluster_check {

#define BUILT_IN(name)        \
    namespace name {          \
    extern const Check check; \
    }
#include "checks/catalog.def"
#undef BUILT_IN

std::span<const Check* const> built_in_checks() {
    static constexpr const Check* table[] = {
#define BUILT_IN(name) &name::check,
#include "checks/catalog.def"
#undef BUILT_IN
    };
    return table;
}

}  // namespace cluster_check
