// The journal of a private supervisor that has no state-dir: a file in memory, which its client
// keeps open and hands to the next one.
#pragma once

#include "protocol/posix/descriptor.hpp"
#include "runner/supervisor/switch/journal/journal_store.hpp"

namespace sluarun {

class ScratchJournal final : public JournalStore {
public:
    explicit ScratchJournal(Descriptor file) : file_(std::move(file)) {}

    /// Comes before any commit.
    Result<JournalContent> load();

    bool is_on_disk() const override { return false; }
    Result<> commit(const JournalChanges& changes) override;

private:
    /// The part of the file that holds the changes. It is the file's header, and is written after
    /// them, so a kill leaves either all of a commit or none.
    struct Extent {
        std::size_t begin = sizeof(Extent);
        std::size_t end = sizeof(Extent);
    };

    Result<> write(std::string_view bytes, Extent next);
    Result<> compact();

    Descriptor file_;
    Extent extent_;
    std::size_t compacted_bytes_ = 0;
};

} // namespace sluarun
