// The patterns of mock files and test files: * is any text, \* is a star, and all else is itself.
#pragma once

#include <fnmatch.h>

#include <string>

namespace sluarun {

inline bool matches_pattern(std::string_view pattern, const std::string& text) {
    std::string glob;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        const char letter = pattern[at];
        if (letter == '?' || letter == '[' || (letter == '\\' && pattern.substr(at, 2) != "\\*"))
            glob += '\\';
        glob += letter;
    }
    return ::fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

} // namespace sluarun
