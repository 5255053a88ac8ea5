#include "runner/cli/hres/resource_driver.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/hres/round.hpp"
#include "runner/cli/output/interruption.hpp"

namespace sluarun::cli {

using hres::Controller;
using hres::Preparation;

ResourceDriver::ResourceDriver(DryRun& run, const Console& console, ResourcesFile file)
    : client_(*run.client), file_(std::move(file)), report_(run.report), recorder_(run.recorder),
      console_(console),
      controller_(Controller::make(
          client_, options(),
          {.maintained = [this](const std::string& name, const hres::Verdict&,
                                const auto& changes) { maintained(name, changes); }})),
      node_(client_, options()) {}

hres::Options ResourceDriver::options() {
    return {.watch = [this](const std::string& name) {
        CallReport call{.subject = name,
                        .script = *hres::script_of(name, definition_of(name).resource.config),
                        .details = {{"resource", name}}};
        if (step_ != 0)
            call.details.emplace_back("step", step_);
        return recorder_.watch(std::move(call));
    }};
}

void ResourceDriver::maintained(const std::string& name,
                                const std::vector<hres::LayerChange>& changes) {
    List shown;
    for (const hres::LayerChange& change : changes) {
        definition_of(name).resource.layers[change.index].disabled = change.disabled;
        const char* state = change.disabled ? "disabled" : "enabled";
        console_.item("layer",
                      formatted("{} of {} is {}", in_quotes(change.name), printable(name),
                                change.down ? "down" : state),
                      Tone::notice);
        shown.emplace_back(Dictionary{
            {"name", change.name}, {"disable_layer", change.disabled}, {"down", change.down}});
    }
    // This follows the end of its call at once.
    recorder_.last_shown().details.emplace_back("layers", std::move(shown));
    first_maintenance_.at(name).callback()(true);
}

ResourceDefinition& ResourceDriver::definition_of(const std::string& name) {
    return *std::ranges::find_if(file_.definitions,
                                 [&](const auto& known) { return known.resource.name == name; });
}

template <typename T>
T ResourceDriver::await(Answer<T>& answer) {
    // The first interruption kills what is in flight, once, but lets undoing go on. Only in a
    // callback can no call begin between the look and the kill.
    const auto interrupt = [this] {
        if (interruption() == Interruption::give_up ||
            (!recorder_.is_undoing() && !std::exchange(wound_up_, true)))
            client_.flush();
    };
    constexpr std::chrono::milliseconds glance{20};
    while (!answer.arrives_within(glance))
        if (!goes_on() && report_.interrupted)
            client_.after({}, interrupt);
    return answer.take();
}

template <typename T, typename Host, typename Member, typename... Arguments>
T ResourceDriver::ask(Host& host, Member member, const Arguments&... arguments) {
    Answer<T> answer;
    std::invoke(member, host, arguments..., answer.callback());
    return await(answer);
}

template <typename... Request>
hres::Verdict ResourceDriver::undo(Request&&... request) {
    hres::Verdict verdict = interruption() == Interruption::give_up
                                ? hres::Verdict{.code = hres::code::error, .cancelled = true}
                                : ask(std::forward<Request>(request)...);
    report_.cleanup_failed |= !verdict.ok();
    return verdict;
}

void ResourceDriver::run(const std::vector<ResourceRequest>& requests, std::uint32_t steps,
                         bool movable) {
    if (!create_contexts())
        return;
    const auto node = movable ? suitable_node(requests, file_) : std::nullopt;
    if (node && *node != report_.job.text("nodes")) {
        report_.job.set("nodes", *node);
        console_.prose(formatted("The job goes to {} instead.", *node), Tone::notice);
    }
    if (auto preps = submit(requests); preps && goes_on())
        start(*std::move(preps), steps);
    ask(controller_, &Controller::stop);
}

bool ResourceDriver::create_contexts() {
    std::vector<hres::Resource> resources;
    for (const ResourceDefinition& definition : file_.definitions) {
        if (!definition.has_plugin)
            continue;
        hres::Resource& resource = resources.emplace_back(definition.resource);
        if (resource.maintenance_cycle == Duration::zero())
            continue;
        resource.maintenance_cycle = std::chrono::years(100); // Once, before the job.
        first_maintenance_[resource.name];
    }
    Answer<hres::Verdict> created;
    controller_->create_contexts(
        resources, [this, answer = created.callback()](const hres::Creation& creation) {
            for (const std::string& name : creation.disabled)
                for (hres::Layer& layer : definition_of(name).resource.layers)
                    layer.disabled = true;
            answer(creation.verdict);
        });
    if (!passes(await(created), "slurmctld would exit"))
        return false;
    for (auto& [name, answer] : first_maintenance_)
        await(answer);
    return true;
}

std::optional<std::vector<hres::Prep>>
ResourceDriver::submit(const std::vector<ResourceRequest>& requests) {
    std::vector<hres::Prep> preps;
    for (const ResourceRequest& request : requests) {
        const std::string& name = file_.definitions[request.definition].resource.name;
        preps.push_back({.name = name, .plugin_args = request.arguments});
        if (!goes_on() || !passes(ask(controller_, &Controller::validate, name,
                                      request.arguments.value_or(hres::Pairs())),
                                  "Slurm would reject the job"))
            return std::nullopt;
    }
    for (std::size_t index = 0; index < preps.size(); ++index) {
        auto charges = charge_layers(file_.definitions[requests[index].definition],
                                     requests[index].count, report_.job.text("nodes"));
        if (!charges) {
            fail(formatted("The job would not start: {}.", charges.error().message));
            return std::nullopt;
        }
        if (charges->empty())
            report_.warnings.push_back(
                {"no-layer", formatted("No layer of {} has any of the job's nodes, so Slurm would "
                                       "not run it there. Name others with --set nodes=LIST.",
                                       preps[index].name)});
        preps[index].layers = *std::move(charges);
    }
    return preps;
}

void ResourceDriver::start(std::vector<hres::Prep> preps, std::uint32_t steps) {
    Answer<Preparation> first;
    Answer<Preparation> second;
    controller_->prerun(report_.job, std::move(preps), first.callback(), second.callback());
    const Preparation prepared = await(first);
    const Preparation settled = prepared.async_running ? await(second) : prepared;
    if (!passes(prepared.verdict, prepared.verdict.code == hres::code::remote_fail
                                      ? "Slurm would leave the job pending, and try again later"
                                      : "Slurm would hold the job"))
        return;
    preps_ = settled.preps;
    if (passes(settled.verdict, "Slurm would requeue the job") && goes_on())
        run_on_node(steps);
    report_.job.set("end_time", std::time(nullptr));
    undo(controller_, &Controller::epilog, report_.job, preps_);
}

void ResourceDriver::run_on_node(std::uint32_t steps) {
    const auto drains = [](const hres::Verdict& verdict) {
        return hres::severity(verdict.code) > 1 && !verdict.cancelled;
    };
    const hres::Verdict prolog = ask(node_, &hres::Node::job_prolog, report_.job, preps_);
    passes(prolog, "Slurm would requeue the job");
    for (std::uint32_t step = 1; step <= steps && goes_on(); ++step)
        run_task(step);
    report_.job.set("end_time", std::time(nullptr));
    const hres::Verdict epilog = undo(node_, &hres::Node::job_epilog, report_.job, preps_);
    report_.drained = drains(prolog) || drains(epilog);
}

void ResourceDriver::run_task(std::uint32_t step) {
    const JobRecord& job = report_.job;
    const hres::Task task{.environment = {{"SLURM_JOB_ID", std::to_string(job.job_id())},
                                          {"SLURM_JOB_NODELIST", std::string(job.text("nodes"))},
                                          {"SLURM_STEP_ID", std::to_string(step - 1)}}};
    step_ = step;
    for (const auto prolog : {&hres::Node::task_prolog, &hres::Node::user_task_prolog})
        if (goes_on())
            passes(ask(node_, prolog, job, preps_, task), "the task would fail");
    undo(node_, &hres::Node::task_epilog, job, preps_, task);
    step_ = 0;
}

bool ResourceDriver::goes_on() {
    report_.interrupted = announce_interruption();
    if (report_.interrupted)
        fail("The job was interrupted.");
    return !report_.job_failed;
}

void ResourceDriver::fail(std::string fate) {
    if (!std::exchange(report_.job_failed, true))
        fate_ = std::move(fate);
}

bool ResourceDriver::passes(const hres::Verdict& verdict, std::string_view consequence) {
    if (!verdict.ok())
        fail(formatted("{} failed with code {}: {}.", verdict.resource, verdict.code, consequence));
    return verdict.ok();
}

} // namespace sluarun::cli
