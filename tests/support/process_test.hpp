// The fixture of every test that starts processes: it fails if one, or a descriptor, is left.
#pragma once

#include "tests/support/eventually.hpp"
#include "tests/support/scratch.hpp"

#include <gtest/gtest.h>

namespace sluarun::test {

struct Descendant {
    pid_t pid;
    pid_t parent;
    std::string name; // As the kernel keeps it, cut to 15 bytes.
};

/// The living processes below `root`, parents first. Even detached ones stay below the test, which
/// is a subreaper.
std::vector<Descendant> descendants(pid_t root = ::getpid());
std::vector<pid_t> descendants_named(std::string_view name);

std::size_t open_descriptors(pid_t pid = ::getpid());

class ProcessTest : public ::testing::Test {
protected:
    ProcessTest();
    ~ProcessTest() override;

    Scratch scratch;

private:
    std::size_t descriptors_before_ = open_descriptors();
};

} // namespace sluarun::test
