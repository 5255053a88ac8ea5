// One version of one script, fixed for as long as any call needs it.
#pragma once

#include "runner/forkserver/messages.hpp"

#include <memory>

namespace sluarun {

struct Script {
    forkserver::ScriptId id = 0;
    forkserver::ScriptText source;
    ScriptFacts facts; // Empty unless it has loaded.
    std::string hash;  // SHA-256 of its text, as sha256sum prints it.
};

using ScriptPointer = std::shared_ptr<const Script>;

} // namespace sluarun
