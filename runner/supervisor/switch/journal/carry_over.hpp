// Brings in the open runs of the journal that a host used before it was pointed at this one.
#pragma once

#include "protocol/messages/messages.hpp"
#include "runner/supervisor/switch/journal/journal.hpp"

#include <filesystem>

namespace sluarun {

class CarryOver {
public:
    /// Takes on a run and puts it in the journal, unless it is open here already.
    using Recover = std::function<void(const StoredRun&)>;
    using Done = std::function<void(const std::optional<Error>&)>;

    CarryOver(Loop& loop, Log& log, Journal& journal, std::filesystem::path own_folder,
              Recover recover);

    /// The runs leave the journal in `folder` only once they are durable here.
    void from(const std::filesystem::path& folder, Done done);

    bool has_stalled() const { return under_way_ > 0 && Clock::now() - began_ > 5 * stall_after; }

private:
    struct Earlier;
    void take_runs(const std::shared_ptr<Earlier>& earlier, const Done& done);

    Log& log_;
    Journal& journal_;
    std::filesystem::path own_folder_;
    Recover recover_;
    int under_way_ = 0;
    Clock::time_point began_;
    Worker worker_;
};

} // namespace sluarun
