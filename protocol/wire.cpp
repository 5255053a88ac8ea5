#include "protocol/wire.hpp"

namespace sluarun::wire {

Writer::Writer() {
    constexpr std::size_t usual_message_bytes = 512;
    out_.reserve(usual_message_bytes);
    out_.resize(frame_header_bytes);
}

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
    write(static_cast<std::uint8_t>(job.entries().size()));
    for (const auto& [id, value] : job.entries()) {
        write(id.index());
        write(value);
    }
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
    for (auto count = bytes_.big_endian(1); count > 0 && bytes_.ok(); --count) {
        const std::size_t index = bytes_.big_endian(1);
        Value value;
        read(value);
        if (index < job_fields.size())
            job.set(job_fields[index], std::move(value));
        else
            bytes_.fail("a message holds an unknown job field");
    }
}

} // namespace sluarun::wire
