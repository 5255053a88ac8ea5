#include "protocol/kinds/hres/round.hpp"

namespace sluarun::hres {
namespace {

/// Revokes and epilogs go in reverse. Contexts end in the order in which they began.
bool goes_in_reverse(std::string_view name) {
    return undoes(name) && name != function::destroy_context;
}

} // namespace

int severity(int code) {
    if (code == code::success)
        return 0;
    return code == code::remote_fail ? 1 : 2;
}

bool undoes(std::string_view function) {
    return contract.find(function) && contract.find(function)->undoes;
}

Round::Round(std::string_view function, std::size_t resources)
    : function_(function), resources_(resources) {}

std::optional<std::size_t> Round::turn() const {
    if (stopped_ || taken_ == resources_)
        return std::nullopt;
    return goes_in_reverse(function_) ? resources_ - 1 - taken_ : taken_;
}

void Round::record(Verdict verdict) {
    ++taken_;
    if (verdict.ok())
        return;
    // A node goes on after a failure, and ranks them. The controller goes on only to undo.
    const bool is_on_node = function_.starts_with("hres_node_");
    stopped_ = !undoes(function_) && (!is_on_node || verdict.cancelled);
    if (undoes(function_) && !is_on_node)
        verdict.code = code::error;
    if (severity(verdict.code) > severity(result_.code))
        result_ = std::move(verdict);
}

} // namespace sluarun::hres
