#include "runner/cli/report/excerpt.hpp"

#include "protocol/base/limits.hpp"

namespace sluarun::cli {
namespace {

// Records are counted too, since a short one costs far more memory than its text.
constexpr Excerpt::Amount head_limit{.records = 100'000, .bytes = 4 * mebibyte};
constexpr Excerpt::Amount tail_limit{.records = 10'000, .bytes = 2 * mebibyte};

} // namespace

void Excerpt::add(const OutputRecord& record) {
    if (head_.size() < head_limit.records && head_bytes_ < head_limit.bytes) {
        head_.push_back(record);
        head_bytes_ += record.body.size();
        return;
    }
    tail_.push_back(record);
    tail_bytes_ += record.body.size();
    while (tail_.size() > tail_limit.records || tail_bytes_ > tail_limit.bytes) {
        ++omitted_.records;
        omitted_.bytes += tail_.front().body.size();
        tail_bytes_ -= tail_.front().body.size();
        tail_.pop_front();
    }
}

} // namespace sluarun::cli
