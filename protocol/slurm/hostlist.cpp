#include "protocol/slurm/hostlist.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"

#include <algorithm>
#include <tuple>

namespace sluarun {
namespace {

constexpr std::size_t max_name_bytes = 255; // DNS's; it bounds the size of an expansion.
constexpr std::string_view separators = ", \t\n";

struct Range {
    std::uint64_t first;
    std::uint64_t count; // Stops just past the limit.
    std::size_t width;   // To which numbers are padded with zeros.
    std::size_t widest;  // Of the numbers, once padded.
};

/// Literal text and the bracket group after it.
struct Segment {
    std::string_view prefix;
    std::vector<Range> ranges;
};

struct Item {
    std::vector<Segment> segments;
    std::string_view suffix;
    std::uint64_t hosts = 1; // Stops counting just past the limit.
};

Result<Range> parse_range(std::string_view text) {
    const std::size_t dash = text.find('-');
    const std::string_view low = text.substr(0, dash);
    const bool has_high = dash != std::string_view::npos && dash + 1 < text.size();
    const auto first = parse_number<std::uint64_t>(low);
    const auto last = has_high ? parse_number<std::uint64_t>(text.substr(dash + 1)) : first;
    if (!first || !last || *last < *first)
        return Error{formatted("{} is not a number or a rising range", in_quotes(text))};
    return Range{*first, std::min<std::uint64_t>(*last - *first, max_hosts) + 1, low.size(),
                 std::max(low.size(), std::to_string(*last).size())};
}

Result<std::vector<Range>> parse_group(std::string_view text) {
    std::vector<Range> ranges;
    for (const std::string_view piece : split(text, ',')) {
        const auto range = parse_range(piece);
        if (!range)
            return range.error();
        ranges.push_back(*range);
    }
    return ranges;
}

/// Consumes one item from the front of `rest`.
Result<Item> parse_item(std::string_view& rest) {
    Item item;
    std::size_t name_bytes = 0;
    while (true) {
        item.suffix = rest.substr(0, rest.find_first_of(", \t\n["));
        rest.remove_prefix(item.suffix.size());
        name_bytes += item.suffix.size();
        if (name_bytes > max_name_bytes)
            return Error{formatted("a host name is longer than {} bytes", max_name_bytes)};
        if (!rest.starts_with('['))
            return item;

        const std::size_t close = rest.find(']');
        if (close == std::string_view::npos)
            return Error{"a '[' is not closed"};
        auto ranges = parse_group(rest.substr(1, close - 1));
        if (!ranges)
            return ranges.error();
        rest.remove_prefix(close + 1);

        std::uint64_t numbers = 0;
        for (const Range& range : *ranges)
            numbers = std::min<std::uint64_t>(numbers + range.count, max_hosts + 1);
        name_bytes += std::ranges::max(*ranges, {}, &Range::widest).widest;
        item.hosts = std::min<std::uint64_t>(item.hosts * numbers, max_hosts + 1);
        item.segments.push_back({item.suffix, std::move(*ranges)});
    }
}

template <typename Visitor>
Result<std::size_t> visit_items(std::string_view expression, Visitor visit) {
    std::size_t hosts = 0;
    for (std::string_view rest = expression;;) {
        rest.remove_prefix(std::min(rest.find_first_not_of(separators), rest.size()));
        if (rest.empty())
            return hosts;
        const auto item = parse_item(rest);
        if (!item)
            return Error{
                formatted("invalid hostlist {}: {}", in_quotes(expression), item.error().message)};
        hosts += item->hosts;
        if (hosts > max_hosts)
            return Error{formatted("hostlist {} has more than the limit of {} hosts",
                                   in_quotes(expression), max_hosts)};
        visit(*item);
    }
}

/// Each of `stems` with each number of the segment, of which the stems change faster or slower.
std::vector<std::string> extended(const std::vector<std::string>& stems, const Segment& segment,
                                  bool stems_first) {
    std::vector<std::string> endings;
    for (const Range& range : segment.ranges)
        for (std::uint64_t offset = 0; offset < range.count; ++offset) {
            const std::string number = std::to_string(range.first + offset);
            endings.emplace_back(segment.prefix)
                .append(range.width - std::min(range.width, number.size()), '0')
                .append(number);
        }
    if (stems == std::vector<std::string>(1))
        return endings;
    std::vector<std::string> names(stems.size() * endings.size());
    for (std::size_t stem = 0; stem < stems.size(); ++stem)
        for (std::size_t ending = 0; ending < endings.size(); ++ending)
            names[stems_first ? ending * stems.size() + stem : stem * endings.size() + ending] =
                stems[stem] + endings[ending];
    return names;
}

/// In Slurm's order: the last group changes fastest, then the first, the second and so on.
void expand(const Item& item, std::vector<std::string>& hosts) {
    std::vector<std::string> names(1);
    for (const Segment& segment : item.segments)
        names = extended(names, segment, &segment != &item.segments.back());
    for (std::string& name : names)
        hosts.push_back(std::move(name.append(item.suffix)));
}

} // namespace

Result<std::size_t> count_hosts(std::string_view expression) {
    return visit_items(expression, [](const Item&) {});
}

Result<std::vector<std::string>> expand_hostlist(std::string_view expression) {
    const auto count = count_hosts(expression);
    if (!count)
        return count.error();
    std::vector<std::string> hosts;
    hosts.reserve(*count);
    std::ignore = visit_items(expression, [&](const Item& item) { expand(item, hosts); });
    return hosts;
}

} // namespace sluarun
