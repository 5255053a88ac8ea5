#include "protocol/base/value.hpp"

namespace sluarun {

Value::Value() = default;
Value::Value(bool flag) : data_(flag) {}
Value::Value(std::int64_t integer) : data_(integer) {}
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(text ? Data(std::string(text)) : Data()) {}
Value::Value(List list) : data_(std::move(list)) {}
Value::Value(Dictionary dictionary) : data_(std::move(dictionary)) {}

Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

bool Value::operator==(const Value& other) const {
    return data_ == other.data_;
}

const Value& Value::at(std::string_view key) const {
    static const Value absent;
    if (const auto* dictionary = as<Dictionary>())
        for (const auto& [name, value] : *dictionary)
            if (name == key)
                return value;
    return absent;
}

} // namespace sluarun
