// Visits a variant with one lambda per alternative.
#pragma once

namespace sluarun {

template <typename... Lambdas>
struct Overloaded : Lambdas... {
    using Lambdas::operator()...;
};

} // namespace sluarun
