#include "protocol/wire/codec.hpp"

namespace sluarun::wire {

std::string Writer::finish() && {
    std::string header;
    append_big_endian(header, out_.size() - frame_header_bytes, frame_header_bytes);
    out_.replace(0, frame_header_bytes, header);
    return std::move(out_);
}

void Writer::write(const std::string& text) {
    write(static_cast<std::uint32_t>(text.size()));
    out_ += text;
}

void Writer::write(const Value& value) {
    write(value.data());
}

void Writer::write(const JobRecord& job) {
    write(job.bytes());
}

void Reader::read(Value& value) {
    if (depth_ > max_value_depth) {
        bytes_.fail("a message is nested too deeply");
        return;
    }
    ++depth_;
    Value::Data data;
    read(data);
    --depth_;
    std::visit(
        [&value]<typename Content>(Content& content) {
            if constexpr (!std::is_same_v<Content, std::monostate>)
                value = Value(std::move(content));
        },
        data);
}

void Reader::read(JobRecord& job) {
    if (auto record = JobRecord::from_bytes(bytes_.take(bytes_.big_endian(4))))
        job = std::move(*record);
    else
        bytes_.fail("a message holds a malformed job");
}

} // namespace sluarun::wire
