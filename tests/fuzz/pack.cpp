// Slurm's pack format, and the start response and prep list that are made of it.
#include "protocol/slurm/pack.hpp"

#include "protocol/base/base64.hpp"
#include "protocol/kinds/hres/prep.hpp"
#include "protocol/kinds/switch/start_response.hpp"
#include "tests/fuzz/target.hpp"

#include <algorithm>
#include <cmath>

namespace sluarun::fuzz {
namespace {

/// Equal, but for the rounding that the format's scaling gives a float.
bool alike(const Value& one, const Value& other) {
    if (one.data().index() != other.data().index())
        return false;
    if (const auto* first = one.as<double>()) {
        const double second = *other.as<double>();
        return std::isnan(*first) ? std::isnan(second) : std::nextafter(*first, second) == second;
    }
    if (const auto* list = one.as<List>())
        return std::ranges::equal(*list, *other.as<List>(), alike);
    if (const auto* entries = one.as<Dictionary>())
        return std::ranges::equal(*entries, *other.as<Dictionary>(), [](auto& left, auto& right) {
            return left.first == right.first && alike(left.second, right.second);
        });
    return one == other;
}

void check_value(std::string_view input) {
    ByteReader reader(input);
    const auto value = reader.finish(unpack(reader));
    if (!value)
        return;
    const std::size_t used = input.size() - reader.remaining();
    require(!unpack(input.substr(0, used - 1)), "a value cut short is refused");
    const auto bytes = pack(*value);
    require(bool(bytes), "what was unpacked can be packed");
    require(bytes->size() <= used, "pack writes the shortest form");
    require(alike(*unpack(*bytes), *value), "a value comes back");
}

void check_response(std::string_view text) {
    const auto response = decode_start_response(text);
    if (!response)
        return;
    const StartResponse again = *decode_start_response(*encode_start_response(*response));
    require(again.teardown_needed == response->teardown_needed &&
                again.jobinfo.has_value() == response->jobinfo.has_value() &&
                (!again.jobinfo || alike(*again.jobinfo, *response->jobinfo)),
            "a start response comes back");
}

void check_preps(std::string_view input) {
    const auto preps = hres::unpack_preps(input);
    if (!preps)
        return;
    const std::string bytes = hres::pack_preps(*preps);
    require(bytes.size() == input.size(), "a prep list keeps its size");
    require(*hres::unpack_preps(bytes) == *preps, "a prep list comes back");
}

void check(std::string_view input) {
    check_value(input);
    check_preps(input);
    check_response(input);
    const std::string text = encode_base64(input);
    require(input.empty() || *decode_base64(text) == input, "base64 comes back");
    check_response(text);
}

std::vector<std::string> seeds() {
    const Value value = Dictionary{{"vni", 1024},
                                   {"all", List{Value(), true, -1.5, INT64_MIN, 70000, List{}}},
                                   {"long", std::string(300, 'x')},
                                   {"many", List(256)}};
    const std::string response = *encode_start_response({.jobinfo = value});
    const hres::Prep prep{.name = "power",
                          .layers = {{{2, "rack", "n[1-2]"}}},
                          .plugin_args = {{{"key", std::nullopt}}},
                          .config = {{{"key", "value"}}},
                          .payload = "bytes"};
    return {*pack(value), response, *decode_base64(response), hres::pack_preps({{prep, {"bare"}}})};
}

} // namespace

const Target pack_target{"pack", check, seeds};

} // namespace sluarun::fuzz
