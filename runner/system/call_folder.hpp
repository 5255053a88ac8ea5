// The folder of `sluarun.scratch()`. It is named after its child, so that whoever sees the child
// end can remove it; and it is locked while the child lives, for when nobody does.
#pragma once

#include "protocol/posix/io.hpp"
#include "runner/system/sweeper.hpp"

namespace sluarun {

class CallFolder {
public:
    explicit CallFolder(ChildId child) : child_(child) {}

    /// Makes it on the first use.
    Result<std::filesystem::path> path();

    /// Between two calls of one child. The name stays taken, since others have now seen it.
    void empty() const;
    void remove() const;

private:
    ChildId child_;
    std::filesystem::path path_;
    Descriptor lock_;
};

void remove_call_folder(ChildId child);

/// Those of this user's whose children have gone.
void remove_stale_call_folders();

} // namespace sluarun
