// The Lua files of this folder, compiled into the program.
#pragma once

#include <span>
#include <string_view>

namespace sluarun::cli {

struct HarnessPart {
    std::string_view name;
    std::string_view bytecode;
};

std::span<const HarnessPart> harness_parts();

} // namespace sluarun::cli
