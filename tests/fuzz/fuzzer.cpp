// libFuzzer's entry points. usage: fuzzer TARGET CORPUS [OPTION of libFuzzer...]
#include "tests/fuzz/target.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

using sluarun::fuzz::Target;
using sluarun::fuzz::targets;

namespace {
const Target* chosen = nullptr;
}

/// Takes TARGET off the command line, and adds its seeds to CORPUS if that is a folder.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    char** words = *arguments;
    const auto* found = std::ranges::find(targets, *count > 2 ? words[1] : "", &Target::name);
    if (found == targets.end()) {
        std::cerr << "usage: fuzzer TARGET CORPUS|FILE [OPTION...], with TARGET one of:";
        for (const Target* target : targets)
            std::cerr << ' ' << target->name;
        std::cerr << '\n';
        std::exit(2);
    }
    chosen = *found;
    const std::filesystem::path corpus = words[2];
    if (std::filesystem::is_directory(corpus))
        for (int number = 0; const std::string& seed : chosen->seeds())
            std::ofstream(corpus / ("seed-" + std::to_string(++number))) << seed;
    words[1] = words[0];
    ++*arguments;
    --*count;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->check({reinterpret_cast<const char*>(data), size});
    return 0;
}
