// A contender that times itself in a process of its own: see probe.h.
#pragma once

#include "tests/bench/samples.hpp"

#include <cstdio>
#include <string>

namespace sluarun::bench {

class Baseline {
public:
    explicit Baseline(const std::vector<std::string>& command);

    /// Forks, and executes `command` in the child if there is one.
    static Baseline forking(std::vector<std::string> command = {});

    ~Baseline();
    Baseline(const Baseline&) = delete;

    /// Empty if the contender has failed.
    Samples take(unsigned count, std::chrono::microseconds pause = {});

private:
    FILE* requests_ = nullptr;
    FILE* answers_ = nullptr;
    pid_t pid_ = 0;
};

} // namespace sluarun::bench
