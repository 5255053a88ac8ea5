#include "client/hres/node.hpp"

#include "client/hres/caller.hpp"
#include "protocol/base/text.hpp"

namespace sluarun::hres {

Node::Node(Client& client, Options options)
    : caller_(std::make_shared<Caller>(client, std::move(options))) {}

void Node::job_prolog(JobRecord job, std::string_view packed_preps, Done done) const {
    call_each(function::node_job_prolog, std::move(job), packed_preps, {}, std::move(done));
}

void Node::job_epilog(JobRecord job, std::string_view packed_preps, Done done) const {
    call_each(function::node_job_epilog, std::move(job), packed_preps, {}, std::move(done));
}

void Node::task_prolog(JobRecord job, std::string_view packed_preps, Task task, Done done) const {
    call_each(function::task_prolog, std::move(job), packed_preps, std::move(task),
              std::move(done));
}

void Node::task_epilog(JobRecord job, std::string_view packed_preps, Task task, Done done) const {
    call_each(function::task_epilog, std::move(job), packed_preps, std::move(task),
              std::move(done));
}

void Node::user_task_prolog(JobRecord job, std::string_view packed_preps, Task task,
                            Done done) const {
    call_each(function::user_task_prolog, std::move(job), packed_preps, std::move(task),
              std::move(done));
}

void Node::call_each(std::string_view function, JobRecord job, std::string_view packed_preps,
                     std::optional<Task> task, Done done) const {
    Client& client = caller_->client();
    auto preps = preps_in(packed_preps);
    if (!preps)
        return client.after({}, [caller = caller_, error = preps.error(), done = std::move(done)] {
            done(caller->refuse(code::error, "", error.message));
        });

    const Round round(function, preps->size());
    Turn turn = [caller = caller_, function, job = std::move(job), preps = *std::move(preps),
                 task = std::move(task)](std::size_t index, const Done& next) {
        const Prep& prep = preps[index];
        if (prep.plugin_id != caller->plugin_id())
            return next(caller->refuse(code::error, prep.name,
                                       formatted("plugin {} is not loaded", prep.plugin_id)));
        caller->call(prep.name, prep.config.value_or(Pairs()),
                     call_for(job, node_invocation(function, prep, job, task)),
                     [next](const Verdict& verdict, const Outcome&) { next(verdict); });
    };
    client.after({}, [round, turn = std::move(turn), done = std::move(done)] {
        run_in_order(round, turn, [done](const Round& over) { done(over.result()); });
    });
}

} // namespace sluarun::hres
