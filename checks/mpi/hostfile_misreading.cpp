#include "checks/mpi/hostfile_misreading.h"

namespace cluster_check::mpi_hostfile {
namespace {

enum class Effect { none, refuses, wrong_host, ignores };

struct Rule {
    Form form;
    std::string_view name;  ///< The finding's subject.
    std::string_view what;
    Effect open_mpi;
    Effect hydra;
    std::string_view cure;  ///< A command, to which the file's path is added.
};

using enum Effect;

/// As Open MPI 4.1 and MPICH 4.0 behave; the system tests hold them to it.
constexpr Rule rules[] = {
    {Form::utf16, "utf-16", "the file is in UTF-16", refuses, wrong_host,
     R"(sh -c 'iconv -f UTF-16 -t UTF-8 -o "$0.new" "$0" && mv "$0.new" "$0"')"},
    {Form::byte_order_mark, "byte-order-mark", "the file starts with a byte order mark", refuses,
     wrong_host, R"(sed -i '1s/^\xef\xbb\xbf//')"},
    {Form::carriage_return, "line-ends", "lines end in a carriage return", refuses, none,
     R"(sed -i 's/\r$//')"},
    {Form::bare_carriage_return, "line-ends", "lines end in a carriage return alone", refuses,
     refuses, R"(sed -i 's/\r$//; s/\r/\n/g')"},
    {Form::title, "title", "a title or heading, which is no comment", wrong_host, wrong_host, ""},
    {Form::decoration, "punctuation", "quotes, separators or odd blanks", refuses, wrong_host, ""},
    {Form::c_comment, "comment", "a comment that does not start with #", none, refuses, ""},
    {Form::colon_count, "colon", "a count after a colon", wrong_host, none,
     R"(sed -i -E 's/^([^#:]+):([0-9]+).*/\1 slots=\2/')"},
    {Form::column_count, "bare-count", "a count that stands alone", ignores, refuses, ""},
    {Form::several, "several-hosts", "several hosts on a line", ignores, refuses, ""},
    {Form::list, "list", "a list or range of hosts", refuses, wrong_host, ""},
    {Form::open_mpi_option, "open-mpi-option", "an option of Open MPI's", none, refuses,
     R"(sed -i -E 's/^([^#]*[^#[:blank:]])[[:blank:]]+slots *= *([0-9]+).*/\1:\2/')"},
    {Form::hydra_option, "hydra-option", "an option of MPICH's", refuses, none, ""},
    {Form::other_option, "unknown-option", "an unknown option", refuses, refuses, ""},
    {Form::recounted, "counted-twice", "slots for a host that was already named", refuses, none,
     ""},
};

Effect effect_on(mpi::Family family, const Rule& rule) {
    switch (family) {
        case mpi::Family::open_mpi: return rule.open_mpi;
        case mpi::Family::mpich: return rule.hydra;
        default: break;
    }
    // Other launchers have options and lists of their own, but none knows an editor's habits.
    const bool saved_so = rule.form == Form::utf16 || rule.form == Form::byte_order_mark ||
                          rule.form == Form::bare_carriage_return || rule.form == Form::title ||
                          rule.form == Form::decoration;
    const bool hydra_too = family != mpi::Family::unknown && rule.form == Form::open_mpi_option;
    return saved_so || hydra_too ? rule.hydra : none;
}

std::string_view in_words(Effect effect) {
    return effect == refuses      ? "refuses the file"
           : effect == wrong_host ? "takes that for part of a host's name"
                                  : "silently ignores all but the first name";
}

}  // namespace

void judge_forms(const HostFile& file, const std::string& path, mpi::Family family, bool certain,
                 Verdict& verdict) {
    const bool known = family != mpi::Family::unknown;
    const bool tried = family == mpi::Family::open_mpi || family == mpi::Family::mpich;
    const std::string_view launcher = known ? name_of(family) : "a launcher";
    const char* const layout = !known                            ? "NAME"
                               : family == mpi::Family::open_mpi ? "NAME slots=COUNT"
                                                                 : "NAME:COUNT";
    for (const Rule& rule : rules) {
        const Quirk* const quirk = file.first(rule.form);
        const Effect effect = quirk != nullptr ? effect_on(family, rule) : none;
        if (effect == none) continue;
        const std::string example = quirk->text.empty() ? "" : " ('" + quirk->text + "')";
        verdict.report(
            certain && tried && effect != ignores ? Status::fail : Status::warn,
            {
                .code = misread,
                .subject = std::string{rule.name},
                .observed = fmt::format("{}:{}: {}{}; {} {}", path, quirk->line, rule.what, example,
                                        launcher, tried ? in_words(effect) : "may misread it"),
                .expected = fmt::format("plain text, with one '{}' on each line", layout),
                .source = fmt::format("{}:{}", path, quirk->line),
                .remedies = {Who::user, "Rewrite the file in that form.",
                             rule.cure.empty()
                                 ? ""
                                 : fmt::format("{} {}", rule.cure, shell_quote(path))},
            });
    }
}

}  // namespace cluster_check::mpi_hostfile
