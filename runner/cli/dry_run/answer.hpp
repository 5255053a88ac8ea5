// Lets a command wait for what the client hands to a callback.
#pragma once

#include "protocol/base/duration.hpp"

#include <future>
#include <memory>

namespace sluarun::cli {

template <typename T>
class Answer {
public:
    auto callback() const {
        return [promise = promise_](const T& value) { promise->set_value(value); };
    }

    bool arrives_within(Duration time) const {
        return future_.wait_for(time) == std::future_status::ready;
    }

    T take() { return future_.get(); }

private:
    std::shared_ptr<std::promise<T>> promise_ = std::make_shared<std::promise<T>>();
    std::future<T> future_ = promise_->get_future();
};

} // namespace sluarun::cli
