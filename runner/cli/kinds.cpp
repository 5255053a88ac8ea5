// Lists the kinds of script, and hands `run` and `call` to the one that is meant.
#include "protocol/base/text.hpp"
#include "runner/cli/dry_run/kind.hpp"

namespace sluarun::cli {

extern const DryRunKind hres_dry_run;
extern const DryRunKind switch_dry_run;

constexpr std::array kinds{&hres_dry_run, &switch_dry_run}; // The last takes what no other does.
static_assert(kinds.size() == std::to_underlying(ScriptKind::last));

const DryRunKind& dry_run_kind(ScriptKind kind) {
    return **std::ranges::find(kinds, kind, &DryRunKind::kind);
}

const DryRunKind& kind_meant_by(const Arguments& arguments) {
    return **std::ranges::find_if(kinds,
                                  [&](const auto* kind) { return kind->is_meant(arguments); });
}

Result<CommandResult> command::run(const Arguments& arguments, const Console& console) {
    return kind_meant_by(arguments).run(arguments, console);
}

Result<CommandResult> command::call(const Arguments& arguments, const Console& console) {
    const DryRunKind& kind = kind_meant_by(arguments);
    if (!kind.call)
        return Error{formatted("the functions of {} scripts cannot be called singly",
                               contract_of(kind.kind).name)};
    return kind.call(arguments, console);
}

} // namespace sluarun::cli
