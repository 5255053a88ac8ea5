// The contract of an HRES script: its functions, their arguments, and the verdict on each ending.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/calls/invocation.hpp"
#include "protocol/calls/outcome.hpp"
#include "protocol/kinds/hres/prep.hpp"

namespace sluarun::hres {

namespace function {
inline constexpr std::string_view create_context = "hres_create_context";
inline constexpr std::string_view destroy_context = "hres_destroy_context";
inline constexpr std::string_view maintenance = "hres_maintenance";
inline constexpr std::string_view validate_args = "hres_validate_args";
inline constexpr std::string_view prerun = "hres_controller_job_prerun";
inline constexpr std::string_view async_prerun = "hres_controller_job_async_prerun";
inline constexpr std::string_view revoke = "hres_controller_job_revoke";
inline constexpr std::string_view epilog = "hres_controller_job_epilog";
inline constexpr std::string_view node_job_prolog = "hres_node_job_prolog";
inline constexpr std::string_view node_job_epilog = "hres_node_job_epilog";
inline constexpr std::string_view task_prolog = "hres_node_task_prolog";
inline constexpr std::string_view user_task_prolog = "hres_node_user_task_prolog";
inline constexpr std::string_view task_epilog = "hres_node_task_epilog";

} // namespace function

extern const Contract contract;

namespace code {
inline constexpr int success = 0;
inline constexpr int error = -1;
inline constexpr int lua_error = 7405;
inline constexpr int lua_out_of_memory = 7406;
inline constexpr int remote_fail = 7500; // Neither the job nor the node is at fault.
inline constexpr int maintenance_disable = 7501;
inline constexpr int maintenance_down = 7502;
} // namespace code

/// Every later call carries the payload, and must fit in a message.
inline constexpr std::size_t max_payload_bytes = 4 * mebibyte;
inline constexpr std::size_t max_layers = max_hosts;

struct Layer {
    std::string name;
    std::string nodes;
    std::uint32_t total = 0; // `infinite` if there is no limit.
    std::uint32_t used = 0;
    bool disabled = false;
};

/// A resource whose plugin is hres/lua.
struct Resource {
    std::string name;
    Pairs config;
    std::vector<Layer> layers;
    Duration maintenance_cycle{};                           // Zero for none.
    Duration maintenance_timeout = std::chrono::seconds(3); // A longer call is only logged.
};

struct Task {
    std::uint32_t node_tid = 0;
    std::uint32_t global_tid = 0;
    Pairs environment;
};

/// The config's `path`.
Result<std::string> script_of(std::string_view resource, const Pairs& config);

Invocation layers_invocation(std::string_view function, const Resource& resource);
Invocation destroy_invocation(const Resource& resource);
Invocation validate_invocation(const Resource& resource, const Pairs& arguments);
Invocation controller_invocation(std::string_view function, const Resource& resource,
                                 const JobRecord& job, const Prep& prep);
Invocation node_invocation(std::string_view function, const Prep& prep, const JobRecord& job,
                           const std::optional<Task>& task);

struct Verdict {
    int code = code::success;
    std::string resource; // The one that failed.
    std::string message;  // Why, as one printable line.

    /// It failed without the chance to clean up after itself.
    bool cut_short = false;
    bool cancelled = false;

    bool ok() const { return code == code::success; }
};

Verdict judge(std::string_view function, const Outcome& outcome);

/// Create-context's two ways to say that the resource is there, but not usable yet.
inline bool starts_disabled(const Verdict& verdict) {
    return verdict.code == code::maintenance_disable || verdict.code == code::maintenance_down;
}

/// Whether the child, and so the script's globals, went with the call.
bool took_the_child(const Outcome& outcome);

/// The value of either pre-run's outcome is a dictionary with these keys.
namespace prerun_key {
inline constexpr const char* payload = "payload";
inline constexpr const char* payload_refused = "payload_refused";
inline constexpr const char* has_async = "has_async";
} // namespace prerun_key

std::string_view payload_of(const Outcome& outcome);
bool defines_async_prerun(const Outcome& prerun);

/// The value of a maintenance call's outcome is a string with one of these for each layer.
enum class LayerWish : char { none, enabled, disabled, down };

struct LayerChange {
    std::size_t index = 0; // Among the layers that the call was given.
    std::string name;
    bool disabled = false;
    bool down = false; // The jobs that use the layer are to be requeued.

    bool operator==(const LayerChange&) const = default;
};

/// Leaves out what the script left alone, so that a slow call cannot undo an admin's newer choice.
std::vector<LayerChange> layer_changes(const std::vector<Layer>& given, const Outcome& outcome);

} // namespace sluarun::hres
