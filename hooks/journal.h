// Where a hook says what it decided.
#pragma once

#include <functional>
#include <string>

namespace cluster_check::hooks {

/// With syslog's numbers.
enum class Level { error = 3, warning = 4, notice = 5, info = 6 };

using Journal = std::function<void(Level, const std::string&)>;

/// One line to the facility `daemon`. Unlike syslog(3), it gives up on a logger that is stuck.
void to_syslog(Level level, std::string_view line);

}  // namespace cluster_check::hooks
