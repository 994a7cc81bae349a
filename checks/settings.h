// A check's typed parameters. One declaration gives validation, `explain` and the value.
#pragma once

#include "core/input.h"
#include "core/pattern.h"
#include "core/quantity.h"

namespace cluster_check {

/// One parameter as it was given.
struct Setting {
    std::string name;
    Strings values;      ///< One, unless it was written as a list.
    bool list = false;   ///< Written as a list, even of one.
    std::string origin;  ///< "site.toml:14" or "--set".
};

// A kind of parameter has a `name` for the manual, and a `parse` that throws BadInput. A check may
// define its own.

struct Count {
    static constexpr std::string_view name = "count";
    static std::uint64_t parse(std::string_view text) { return parse_count(text); }
};

struct Bytes {
    static constexpr std::string_view name = "size";
    static std::uint64_t parse(std::string_view text) { return parse_bytes(text); }
};

struct Time {
    static constexpr std::string_view name = "time";
    static Duration parse(std::string_view text) { return parse_duration(text); }
};

/// In Gb/s.
struct Rate {
    static constexpr std::string_view name = "rate";
    static double parse(std::string_view text) { return parse_rate(text); }
};

struct Number {
    static constexpr std::string_view name = "number";
    static double parse(std::string_view text) { return parse_number(text); }
};

/// From 0 to 1.
struct Percent {
    static constexpr std::string_view name = "percentage";
    static double parse(std::string_view text) { return parse_percent(text); }
};

struct Flag {
    static constexpr std::string_view name = "true or false";
    static bool parse(std::string_view text) { return parse_flag(text); }
};

/// Not empty.
struct Text {
    static constexpr std::string_view name = "text";
    static std::string parse(std::string_view text);
};

/// Absolute; doubled and trailing slashes are dropped.
struct Path {
    static constexpr std::string_view name = "path";
    static std::string parse(std::string_view text);
};

struct Match {
    static constexpr std::string_view name = "pattern";
    static Pattern parse(std::string_view text) { return Pattern{text}; }
};

/// A program and its arguments: a list, or one text that is split as a shell would.
struct Argv {
    static constexpr std::string_view name = "command";
    static Strings parse_all(const Setting& setting);
};

/// One value, or a list of them.
template <class Kind>
struct Many {
    static constexpr std::string_view name = Kind::name;
    static auto parse_all(const Setting& setting) {
        std::vector<decltype(Kind::parse(""))> all;
        for (const auto& value : setting.values) all.push_back(Kind::parse(value));
        return all;
    }
};

/// Like Many, and commas also separate values.
template <class Kind>
struct Commas {
    static constexpr std::string_view name = Kind::name;
    static auto parse_all(const Setting& setting) {
        std::vector<decltype(Kind::parse(""))> all;
        for (const auto& value : setting.values) {
            for (const auto part : split(value, ',')) all.push_back(Kind::parse(trim(part)));
        }
        return all;
    }
};

/// A parameter as the config loader and the manual see it.
struct ParamInfo {
    /// A `target` says what to look at, so each entry that gives one is an instance of its own.
    enum Role { plain, target };

    std::string_view name;
    std::string_view fallback;  ///< As a user would write it; empty if there is none.
    std::string_view help;
    Role role;
    std::string_view kind;
    bool takes_list;
    void (*validate)(const Setting&);
};

/// The only value of `setting`. Throws BadInput if it is a list.
const std::string& single_value(const Setting& setting);

template <class Kind>
struct Param : ParamInfo {
    static constexpr bool is_list = requires(const Setting& setting) { Kind::parse_all(setting); };

    constexpr Param(std::string_view key, std::string_view usual, std::string_view text,
                    Role part = plain)
        : ParamInfo{key,
                    usual,
                    text,
                    part,
                    Kind::name,
                    is_list,
                    [](const Setting& setting) { decode(setting); }} {}

    static auto decode(const Setting& setting) {
        if constexpr (is_list) {
            return Kind::parse_all(setting);
        } else {
            return Kind::parse(single_value(setting));
        }
    }
};

/// The parameters of one instance of a check, all of them validated before anything runs.
class Settings {
public:
    /// Replaces an earlier one of the same name.
    void set(Setting setting);

    /// The value given, or else the parameter's fallback, which it must have.
    template <class Kind>
    auto operator[](const Param<Kind>& param) const {
        return Param<Kind>::decode(setting_for(param));
    }

    /// The value given, if any.
    template <class Kind>
    auto find(const Param<Kind>& param) const {
        return given(param) ? std::optional{(*this)[param]} : std::nullopt;
    }

    /// The values given, or else the fallback's, or else none.
    template <class Kind>
    auto all(const Param<Kind>& param) const {
        return given(param) || !param.fallback.empty() ? (*this)[param]
                                                       : decltype((*this)[param]){};
    }

    [[nodiscard]] bool given(const ParamInfo& param) const { return lookup(param.name) != nullptr; }
    [[nodiscard]] bool empty() const { return given_.empty(); }
    /// Whether the config or --set has an entry for the check, even one without parameters.
    [[nodiscard]] bool configured() const { return configured_; }
    void mark_configured() { configured_ = true; }
    /// "  (site.toml:14)" to end an `expected` with, or nothing if the parameter was not given.
    [[nodiscard]] std::string cite(const ParamInfo& param) const;
    [[nodiscard]] const Setting* lookup(std::string_view name) const;

    /// For a check's `validate`: throws BadInput if any of `params` is given without `needed`.
    void require_for(std::initializer_list<ParamInfo> params, const ParamInfo& needed) const;

private:
    [[nodiscard]] Setting setting_for(const ParamInfo& param) const;

    std::vector<Setting> given_;
    bool configured_ = false;
};

}  // namespace cluster_check
