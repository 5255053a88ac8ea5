// A value, or the reason why there is none: the one way this project reports failure.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <variant>

namespace sluarun {

struct Error {
    std::string message;    // One line that names the cause, fit to show to an admin.
    bool retryable = false; // The cause may well be gone in a moment.
};

template <typename T = std::monostate>
class [[nodiscard]] Result {
public:
    Result() = default;
    Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

    template <typename From = T>
        requires std::convertible_to<From, T> && (!std::same_as<std::remove_cvref_t<From>, Result>)
    Result(From&& value) : state_(std::in_place_index<0>, std::forward<From>(value)) {}

    explicit operator bool() const { return state_.index() == 0; }

    T& operator*() & { return std::get<0>(state_); }
    const T& operator*() const& { return std::get<0>(state_); }
    T&& operator*() && { return std::get<0>(std::move(state_)); }
    T* operator->() { return &std::get<0>(state_); }
    const T* operator->() const { return &std::get<0>(state_); }

    const Error& error() const { return std::get<1>(state_); }

    T value_or(T otherwise) && { return *this ? *std::move(*this) : std::move(otherwise); }

    /// What `make` makes of the value, or the same error.
    template <typename Make>
    auto transform(Make make) && -> Result<std::decay_t<std::invoke_result_t<Make, T>>> {
        if (!*this)
            return error();
        return std::invoke(make, *std::move(*this));
    }

private:
    std::variant<T, Error> state_;
};

} // namespace sluarun
