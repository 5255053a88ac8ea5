// Lists the contracts.
#include "protocol/kinds/hres/contract.hpp"
#include "protocol/kinds/switch/contract.hpp"

namespace sluarun {

const Contract& contract_of(ScriptKind kind) {
    static constexpr Contract none;
    switch (kind) {
    case ScriptKind::switch_script:
        return switch_contract;
    case ScriptKind::hres_script:
        return hres::contract;
    case ScriptKind::none:
        break;
    }
    return none;
}

} // namespace sluarun
