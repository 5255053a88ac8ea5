// For tests that are tables of inputs and what becomes of them.
#pragma once

#include "protocol/base/result.hpp"

#include <initializer_list>

namespace sluarun::test {

using Examples = std::initializer_list<std::pair<std::string, std::string>>;

template <typename T>
std::string refusal(const Result<T>& result) {
    return result ? "accepted" : result.error().message;
}

} // namespace sluarun::test
