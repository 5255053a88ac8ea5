// The life of a child, from the fork to its exit.
#pragma once

#include "runner/forkserver/messages.hpp"
#include "runner/lua/interpreter.hpp"

namespace sluarun::forkserver {

[[noreturn]] void run_child(Ready identity, const Configure& configuration,
                            lua::Interpreter& interpreter);

} // namespace sluarun::forkserver
