// Frames on a stream, and the requests and replies in them.
#include "protocol/messages/messages.hpp"

#include "protocol/kinds/switch/contract.hpp"
#include "protocol/wire/frame.hpp"
#include "tests/fuzz/target.hpp"

namespace sluarun::fuzz {
namespace {

std::string payload_of(const std::string& frame) {
    return frame.substr(frame_header_bytes);
}

template <typename Message>
void check_message(std::string_view payload, Result<Message> (*decode)(std::string_view)) {
    const auto message = decode(payload);
    if (!message)
        return;
    const std::string again = payload_of(encode(*message));
    require(again.size() == payload.size(), "a message keeps its size");
    require(payload_of(encode(*decode(again))) == again, "a message comes back");
    require(!decode(payload.substr(0, payload.size() - 1)), "a message cut short is refused");
}

/// A job travels as bytes, which its readers trust once the message is accepted.
void check_job(std::string_view payload) {
    const auto request = decode_request(payload);
    const auto* start = request ? std::get_if<request::StartJob>(&request->body) : nullptr;
    if (!start)
        return;
    JobRecord copy;
    for (const auto& [field, value] : start->job.entries())
        copy.set(field, value);
    require(copy.entries().size() == start->job.entries().size() &&
                copy.sluid() == start->job.sluid() && JobRecord::from_bytes(copy.bytes()),
            "a job can be copied field by field");
}

/// Ends with an empty optional if the stream was refused.
std::vector<std::optional<std::string>> frames_of(const std::vector<std::string_view>& pieces) {
    std::vector<std::optional<std::string>> payloads;
    FrameReader reader;
    for (const std::string_view piece : pieces) {
        reader.feed(piece);
        auto next = reader.next();
        for (; next && *next; next = reader.next())
            payloads.emplace_back(**next);
        if (!next) {
            payloads.emplace_back();
            break;
        }
    }
    return payloads;
}

void check(std::string_view input) {
    check_message(input, decode_request);
    check_message(input, decode_reply);
    check_job(input);
    require(bool(check_version(input)) == (input == payload_of(encode(Version{}))),
            "only our own greeting is accepted");
    require(frames_of(in_pieces(input)) == frames_of({input}),
            "frames do not depend on how the stream is cut");
}

template <typename Message, std::size_t... Index>
void add_one_of_each(std::vector<std::string>& seeds, std::index_sequence<Index...> /*kinds*/) {
    using Body = Message::Body;
    (seeds.push_back(payload_of(encode(Message{.body = Body(std::in_place_index<Index>)}))), ...);
}

std::vector<std::string> seeds() {
    JobRecord job;
    job.set("job_id", 5);
    job.set("sluid", "sBR1JB8J1YM400");
    job.set("gres_detail_str", List{"gpu:1", "gpu:2"});
    const Value value = Dictionary{{"all", List{Value(), true, 1, 1.5, "text"}}};
    const std::string start = encode(Request{.id = 1, .body = request::StartJob{job}});
    const std::string call = encode(Request{.body = Call{teardown_invocation(job, value)}});
    const Status status{.calls = {{}}, .failed_calls = {{}}, .runs = {{.jobinfo = value}}};
    std::vector<std::string> all{encode(Version{}) + start + call, payload_of(encode(Version{})),
                                 payload_of(start), payload_of(call),
                                 payload_of(encode(Reply{.body = reply::StatusPage{status}}))};
    add_one_of_each<Request>(all, std::make_index_sequence<std::variant_size_v<Request::Body>>());
    add_one_of_each<Reply>(all, std::make_index_sequence<std::variant_size_v<Reply::Body>>());
    return all;
}

} // namespace

const Target messages_target{"messages", check, seeds};

} // namespace sluarun::fuzz
