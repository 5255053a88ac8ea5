// Runs a program with its output captured.
#pragma once

#include "tests/support/scratch.hpp"

#include <sys/types.h>

namespace sluarun::test {

/// The path of one of the programs in build/bin.
std::string built_program(const std::string& name);

struct Launch {
    std::vector<std::string> arguments; // The first is the program, looked up in PATH.
    std::string input;
    std::vector<std::string> environment; // NAME=value, on top of the test's own.
    std::filesystem::path directory;
};

struct Finished {
    int status = 0; // As a shell gives it: 128 plus the signal if one ended the program.
    std::string out;
    std::string err;
};

/// Leads a process group of its own. Killed if it still runs when this is destroyed.
class Program {
public:
    explicit Program(const Launch& launch);
    ~Program();
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;

    pid_t pid() const { return pid_; }
    void signal(int number) const;

    std::string out() const { return files_.read("out"); }
    std::string err() const { return files_.read("err"); }

    Finished wait();

private:
    Scratch files_;
    pid_t pid_ = 0;
};

inline Finished run_program(const Launch& launch) {
    return Program(launch).wait();
}

} // namespace sluarun::test
