#include "runner/supervisor/switch/journal/scratch_journal.hpp"

#include "protocol/base/overloaded.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/wire/codec.hpp"
#include "protocol/wire/frame.hpp"

#include <cstring>
#include <list>
#include <ranges>

namespace sluarun {
namespace {

using KeptScript = std::pair<std::string, StoredScript>;
using FreedNumber = std::pair<Lease, std::optional<FreedTurn>>;

/// A sluid erases its run.
using Change = std::variant<StoredRun, Sluid, KeptScript, PauseChange, FreedNumber>;

} // namespace

Result<JournalContent> ScratchJournal::load() {
    const auto bytes =
        ::lseek(file_.get(), 0, SEEK_SET) == 0 ? read_all(file_.get()) : std::nullopt;
    if (!bytes)
        return system_error("read the scratch journal");
    // Before the first commit has ended, the header is missing or zero.
    if (bytes->size() >= sizeof extent_ && bytes->find_first_not_of('\0') < sizeof extent_)
        std::memcpy(&extent_, bytes->data(), sizeof extent_);
    Inbox<Change> changes(wire::decode<Change>, UINT32_MAX);
    if (extent_.begin < bytes->size())
        changes.feed(std::string_view(*bytes).substr(extent_.begin, extent_.end - extent_.begin));

    JournalContent content;
    std::list<StoredRun> runs;
    std::map<Sluid, std::list<StoredRun>::iterator> places;
    const Overloaded apply{
        [&](StoredRun& run) {
            const auto [place, is_new] = places.try_emplace(run.summary.sluid);
            place->second = is_new ? runs.emplace(runs.end()) : place->second;
            *place->second = std::move(run);
        },
        [&](Sluid erased) {
            if (const auto place = places.extract(erased))
                runs.erase(place.mapped());
        },
        [&](FreedNumber& freed) {
            content.freed.erase(freed.first);
            if (freed.second)
                content.freed.emplace(freed.first, *freed.second);
        },
        [&](PauseChange& pause) { content.pause = std::move(pause.to); },
        [&](KeptScript& kept) { content.scripts[kept.first] = std::move(kept.second); }};
    auto change = changes.next();
    for (; change && *change; change = changes.next())
        std::visit(apply, **change);
    if (!change)
        return Error{"the scratch journal is damaged: " + change.error().message};
    content.runs.assign_range(runs | std::views::as_rvalue);
    return content;
}

Result<> ScratchJournal::commit(const JournalChanges& changes) {
    // Little slack, since `ulimit -f` applies to a file in memory too.
    if (extent_.end - extent_.begin > 2 * compacted_bytes_ + 32 * kibibyte)
        if (const auto compacted = compact(); !compacted)
            return compacted.error();
    std::string bytes;
    for (const auto& [sluid, run] : changes.runs)
        bytes += wire::encode(run ? Change(*run) : Change(sluid));
    for (const auto& kept : changes.scripts)
        bytes += wire::encode(Change(KeptScript(kept)));
    for (const auto& freed : changes.freed)
        bytes += wire::encode(Change(FreedNumber(freed)));
    if (changes.pause)
        bytes += wire::encode(Change(*changes.pause));
    return write(bytes, {extent_.begin, extent_.end + bytes.size()});
}

/// `bytes` go to the end of `next`.
Result<> ScratchJournal::write(std::string_view bytes, Extent next) {
    if (::lseek(file_.get(), static_cast<off_t>(next.end - bytes.size()), SEEK_SET) < 0 ||
        !write_all(file_.get(), bytes) || ::pwrite(file_.get(), &next, sizeof next, 0) < 0)
        return system_error("write the scratch journal");
    extent_ = next;
    return {};
}

/// Writes what is still live before the changes if there is room, and otherwise after them.
Result<> ScratchJournal::compact() {
    auto content = load();
    if (!content)
        return content.error();
    std::string bytes;
    for (StoredRun& run : content->runs)
        bytes += wire::encode(Change(std::move(run)));
    for (const auto& kept : content->scripts)
        bytes += wire::encode(Change(KeptScript(kept)));
    for (const auto& freed : content->freed)
        bytes += wire::encode(Change(FreedNumber(freed)));
    bytes += wire::encode(Change(PauseChange{content->pause}));
    compacted_bytes_ = bytes.size();
    const bool fits_before = sizeof extent_ + bytes.size() <= extent_.begin;
    const std::size_t begin = fits_before ? sizeof extent_ : extent_.end;
    Result<> written = write(bytes, {begin, begin + bytes.size()});
    std::ignore = ::ftruncate(file_.get(), static_cast<off_t>(extent_.end));
    return written;
}

} // namespace sluarun
