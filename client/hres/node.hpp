// The C++ API for the nodes' side of HRES scripts; sluarun-hres(7) has the rules.
//
// Any thread may call any member, and none blocks. Each calls its function for every prep, in a
// child of its own, and answers with the first verdict of the highest severity.
#pragma once

#include "client/hres/options.hpp"

namespace sluarun::hres {

class Caller;

class Node {
public:
    explicit Node(Client& client, Options options = {});

    void job_prolog(JobRecord job, std::string_view packed_preps, Done done) const;
    void job_epilog(JobRecord job, std::string_view packed_preps, Done done) const;

    void task_prolog(JobRecord job, std::string_view packed_preps, Task task, Done done) const;
    void task_epilog(JobRecord job, std::string_view packed_preps, Task task, Done done) const;

    /// A script runs as its supervisor's user, so this one needs a client opened as the job's.
    void user_task_prolog(JobRecord job, std::string_view packed_preps, Task task, Done done) const;

private:
    void call_each(std::string_view function, JobRecord job, std::string_view packed_preps,
                   std::optional<Task> task, Done done) const;

    std::shared_ptr<Caller> caller_;
};

} // namespace sluarun::hres
