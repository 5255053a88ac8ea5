#include "protocol/kinds/hres/prep.hpp"

#include "protocol/base/bytes.hpp"
#include "protocol/slurm/pack.hpp"

namespace sluarun::hres {
namespace {

constexpr std::size_t word = 4;
constexpr std::uint64_t absent_list = 0xfffffffe;
constexpr std::uint64_t broken_list = 0xffffffff;

void put_bytes(std::string& out, std::string_view bytes) {
    append_big_endian(out, bytes.size(), word);
    out += bytes;
}

template <typename Item>
void put_list(std::string& out, const std::optional<std::vector<Item>>& list,
              void (*put_item)(std::string&, const Item&)) {
    append_big_endian(out, list ? list->size() : absent_list, word);
    if (list)
        for (const Item& item : *list)
            put_item(out, item);
}

void put_pair(std::string& out, const Pair& pair) {
    pack_string(out, pair.name);
    pack_string(out, pair.value);
}

void put_charge(std::string& out, const Charge& charge) {
    append_big_endian(out, charge.count, word);
    pack_string(out, charge.layer);
    pack_string(out, charge.nodes);
}

void put_prep(std::string& out, const Prep& prep) {
    append_big_endian(out, prep.async_running ? 1 : 0, 1);
    put_list(out, prep.config, put_pair);
    put_list(out, prep.layers, put_charge);
    pack_string(out, prep.name);
    put_bytes(out, prep.payload);
    put_list(out, prep.plugin_args, put_pair);
    append_big_endian(out, prep.plugin_id, word);
}

std::uint32_t take_word(ByteReader& in) {
    return static_cast<std::uint32_t>(in.big_endian(word));
}

std::string_view take_bytes(ByteReader& in) {
    return in.take(take_word(in));
}

std::string take_name(ByteReader& in) {
    auto name = unpack_string(in);
    if (!name)
        in.fail("a name is absent");
    return std::move(name).value_or("");
}

/// Grows with the items that are really there, whatever the count claims.
template <typename Item>
std::optional<std::vector<Item>> take_list(ByteReader& in, Item (*take_item)(ByteReader&)) {
    const std::uint32_t count = take_word(in);
    if (count == absent_list)
        return std::nullopt;
    if (count == broken_list)
        in.fail("a list is marked as broken");
    std::vector<Item> list;
    while (in.ok() && list.size() < count)
        list.push_back(take_item(in));
    return list;
}

Pair take_pair(ByteReader& in) {
    return {.name = take_name(in), .value = unpack_string(in)};
}

Charge take_charge(ByteReader& in) {
    return {.count = take_word(in), .layer = unpack_string(in), .nodes = unpack_string(in)};
}

Prep take_prep(ByteReader& in) {
    Prep prep;
    prep.async_running = in.big_endian(1) != 0;
    prep.config = take_list(in, take_pair);
    prep.layers = take_list(in, take_charge);
    prep.name = take_name(in);
    prep.payload = take_bytes(in);
    prep.plugin_args = take_list(in, take_pair);
    prep.plugin_id = take_word(in);
    return prep;
}

} // namespace

std::string pack_preps(const PrepList& preps) {
    std::string out;
    put_list(out, preps, put_prep);
    return out;
}

Result<PrepList> unpack_preps(std::string_view bytes) {
    ByteReader in(bytes);
    PrepList preps = take_list(in, take_prep);
    if (in.remaining() != 0)
        in.fail("there is more after the last prep");
    return in.finish(std::move(preps));
}

} // namespace sluarun::hres
