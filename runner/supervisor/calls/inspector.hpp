// Loads a version of a script in a child, asks its questions, and says whether it is fit to serve.
#pragma once

#include "runner/supervisor/calls/dispatcher.hpp"

namespace sluarun {

void inspect(Dispatcher& dispatcher, ScriptPointer script, ScriptKind kind,
             std::shared_ptr<Audience> audience, std::function<void(Inspection)> done);

} // namespace sluarun
