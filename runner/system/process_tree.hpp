// Finds this process's descendants in /proc. It is the only way to a signal, so that no other
// process can be hit, even if an id is reused.
#pragma once

#include "protocol/posix/io.hpp"

#include <sys/types.h>

#include <vector>

namespace sluarun {

class Descendant {
public:
    /// One of our own children and all below it, parents first.
    static std::vector<Descendant> tree_of(pid_t child);

    /// Nothing unless it is a child of `parent`.
    static std::optional<Descendant> find(pid_t pid, pid_t parent);

    /// True if the process has not been reaped.
    bool signal(int number) const;

    pid_t pid = 0;
    std::string name;
    bool is_runnable = false;

private:
    Descriptor handle_;
};

std::vector<pid_t> own_children();

/// Makes orphans below this process its children. Fails if the kernel could not list them.
Result<> become_subreaper();

} // namespace sluarun
