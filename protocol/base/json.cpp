#include "protocol/base/json.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/base/overloaded.hpp"
#include "protocol/base/text.hpp"

#include <nlohmann/json.hpp>

#include <unordered_map>

namespace sluarun {
namespace {

using Json = nlohmann::ordered_json;

Json as_json(const Value& value) {
    return std::visit(Overloaded{
                          [](std::monostate) { return Json(); },
                          [](const List& list) {
                              Json::array_t array;
                              for (const Value& element : list)
                                  array.push_back(as_json(element));
                              return Json(std::move(array));
                          },
                          [](const Dictionary& dictionary) {
                              // Appending skips ordered_json's linear search for the key.
                              Json::object_t object;
                              object.reserve(dictionary.size());
                              for (const auto& [key, entry] : dictionary)
                                  object.emplace_back(key, as_json(entry));
                              return Json(std::move(object));
                          },
                          [](const auto& scalar) { return Json(scalar); },
                      },
                      value.data());
}

/// Builds a Value from the parser's events, with no document in between.
class JsonBuilder final : public Json::json_sax_t {
public:
    Result<Value> result;

    bool null() override { return add({}); }
    bool boolean(bool flag) override { return add(flag); }
    bool number_integer(std::int64_t integer) override { return add(integer); }
    bool number_float(double number, const std::string&) override { return add(number); }
    bool string(std::string& text) override { return add(std::move(text)); }
    bool binary(Json::binary_t&) override { return false; }
    bool start_array(std::size_t) override { return open(); }
    bool start_object(std::size_t) override { return open(); }
    bool end_array() override { return add(close().elements); }

    bool number_unsigned(std::uint64_t integer) override {
        return std::in_range<std::int64_t>(integer) ? add(integer)
                                                    : add(static_cast<double>(integer));
    }

    bool key(std::string& text) override {
        open_.back().keys.push_back(std::move(text));
        return true;
    }

    bool end_object() override {
        JsonContainer object = close();
        Dictionary dictionary;
        std::unordered_map<std::string_view, std::size_t> positions;
        for (std::size_t index = 0; index < object.keys.size(); ++index) {
            const auto [position, is_new] = positions.emplace(object.keys[index], positions.size());
            if (is_new)
                dictionary.emplace_back(object.keys[index], Value());
            dictionary[position->second].second = std::move(object.elements[index]);
        }
        return add(std::move(dictionary));
    }

    bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
        const std::string_view what = error.what();
        constexpr std::size_t longest = 240; // The library quotes the whole bad token.
        result = Error{printable(what.substr(what.find("] ") + 2, longest))};
        return false;
    }

private:
    struct JsonContainer {
        std::vector<std::string> keys;
        List elements;
    };

    bool add(Value value) {
        if (open_.empty())
            result = std::move(value);
        else
            open_.back().elements.push_back(std::move(value));
        return true;
    }

    bool open() {
        if (open_.size() == max_value_depth) {
            result = Error{formatted("nested deeper than {} levels", max_value_depth)};
            return false;
        }
        open_.emplace_back();
        return true;
    }

    JsonContainer close() {
        JsonContainer closed = std::move(open_.back());
        open_.pop_back();
        return closed;
    }

    std::vector<JsonContainer> open_;
};

} // namespace

std::string to_json(const Value& value, JsonLayout layout) {
    const int indent = layout == JsonLayout::indented ? 2 : -1;
    return as_json(value).dump(indent, ' ', layout == JsonLayout::ascii,
                               Json::error_handler_t::replace);
}

Result<Value> parse_json(std::string_view text) {
    JsonBuilder builder;
    Json::sax_parse(text, &builder);
    return std::move(builder.result);
}

} // namespace sluarun
