// Bash's $((...)): whole numbers, variables, brackets, and + - * / % ** << >>.
#include <fmt/core.h>

#include "nhc/shell.h"

namespace cluster_check::nhc {
namespace {

class Calculator {
public:
    Calculator(std::string_view text, const Lookup& lookup, int depth)
        : whole_{text}, rest_{trim(text)}, lookup_{lookup}, depth_{depth} {}

    std::int64_t result() {
        const std::int64_t value = rest_.empty() ? 0 : shifts();
        require(rest_.empty());
        return value;
    }

private:
    void require(bool holds) const {
        if (!holds) throw NeedsNhc{fmt::format("$(({})) needs a shell", whole_)};
    }

    void skip(std::size_t size) { rest_ = trim(rest_.substr(size)); }

    bool take(std::string_view sign) {
        if (!rest_.starts_with(sign)) return false;
        skip(sign.size());
        return true;
    }

    [[nodiscard]] std::int64_t times(std::int64_t a, std::int64_t b) const {
        require(!__builtin_mul_overflow(a, b, &a));
        return a;
    }

    [[nodiscard]] std::int64_t raised(std::int64_t base, std::int64_t exponent) const {
        require(exponent >= 0 && exponent < 63);
        std::int64_t value = 1;
        while (exponent-- > 0) value = times(value, base);
        return value;
    }

    std::int64_t shifts() {
        std::int64_t value = sum();
        for (bool left = false; (left = take("<<")) || take(">>");) {
            const std::int64_t factor = raised(2, sum());
            require(value >= 0);
            value = left ? times(value, factor) : value / factor;
        }
        return value;
    }

    std::int64_t sum() {
        std::int64_t value = product();
        for (bool plus = false; (plus = take("+")) || take("-");) {
            require(!__builtin_add_overflow(value, times(product(), plus ? 1 : -1), &value));
        }
        return value;
    }

    std::int64_t product() {
        std::int64_t value = power();
        while (rest_.find_first_of("*/%") == 0) {
            const char sign = rest_[0];
            skip(1);
            const std::int64_t other = power();
            require(sign == '*' || (other != 0 && value != INT64_MIN));
            value = sign == '*' ? times(value, other) : sign == '/' ? value / other : value % other;
        }
        return value;
    }

    std::int64_t power() {
        require(++depth_ <= 32);
        std::int64_t value = operand();
        if (take("**")) value = raised(value, power());
        --depth_;
        return value;
    }

    std::int64_t operand() {
        require(!rest_.starts_with("++") && !rest_.starts_with("--"));
        const std::int64_t sign = take("-") ? -1 : 1;
        take("+");
        if (take("(")) {
            const std::int64_t value = shifts();
            require(take(")"));
            return times(sign, value);
        }
        if (const std::string name{leading_name(rest_)}; !name.empty()) {
            skip(name.size());
            const std::string value = required_value(name, lookup_);
            return times(sign, Calculator{value, lookup_, depth_}.result());
        }
        const auto digits = rest_.substr(0, rest_.find_first_not_of("0123456789abcdefABCDEFxX"));
        const auto number = shell_number(digits);
        require(number && *number <= INT64_MAX);
        skip(digits.size());
        return sign * static_cast<std::int64_t>(*number);
    }

    std::string_view whole_;
    std::string_view rest_;
    const Lookup& lookup_;
    int depth_;
};

}  // namespace

std::int64_t calculate(std::string_view expression, const Lookup& lookup) {
    return Calculator{expression, lookup, 0}.result();
}

std::optional<std::uint64_t> shell_number(std::string_view text) {
    if (text.starts_with("0x") || text.starts_with("0X")) return to_unsigned(text.substr(2), 16);
    return to_unsigned(text, text.starts_with('0') ? 8 : 10);
}

}  // namespace cluster_check::nhc
