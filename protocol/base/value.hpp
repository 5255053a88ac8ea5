// Slurm's data model: what a jobinfo, a JSON document or a script's argument is made of.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace sluarun {

class Value;
using List = std::vector<Value>;
using Dictionary = std::vector<std::pair<std::string, Value>>; // Unique keys, in insertion order.

class Value {
public:
    using Data =
        std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Dictionary>;

    Value();
    Value(bool flag);
    Value(std::int64_t integer);
    Value(double number);
    Value(std::string text);
    Value(std::string_view text);
    Value(const char* text); // Null for a null pointer.
    Value(List list);
    Value(Dictionary dictionary);
    template <std::integral Integer>
    Value(Integer integer) : Value(static_cast<std::int64_t>(integer)) {}

    // Out of line: a recursive variant is costly to compile.
    Value(const Value&);
    Value(Value&&) noexcept;
    Value& operator=(const Value&);
    Value& operator=(Value&&) noexcept;
    ~Value();

    bool operator==(const Value& other) const;

    bool is_null() const { return data_.index() == 0; }
    const Data& data() const { return data_; }

    /// The content if it is a T, else null.
    template <typename T>
    const T* as() const {
        return std::get_if<T>(&data_);
    }

    /// A dictionary's entry; a null value if this is no dictionary or lacks the key.
    const Value& at(std::string_view key) const;

private:
    Data data_;
};

} // namespace sluarun
