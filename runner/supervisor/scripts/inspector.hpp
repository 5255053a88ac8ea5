// Loads a version of a script in a child, asks its questions, and says whether it is fit to serve.
#pragma once

#include "runner/supervisor/calls/dispatcher.hpp"

namespace sluarun {

void inspect(Dispatcher& dispatcher, ScriptPointer script, const InspectionTarget& target,
             std::shared_ptr<CallObserver> observer, std::function<void(Inspection)> done);

} // namespace sluarun
