---@meta
-- What sluarun gives a script, for the Lua language server. switch.lua(5) is the reference.
-- The fields of `slurm.Job` and the constants of `slurm` are in tables.lua, which the build writes.

---@alias slurm.Code number slurm.SUCCESS, slurm.ERROR, sluarun.LATER or a teardown's slurm.EAGAIN
---@alias slurm.Environment table<string, string|number|boolean> false unsets a variable

---@class slurm.Step
---@field job_id integer
---@field sluid string Names this run of the job.
---@field partition string? Nil in a batch step.

---The arguments of an HRES script's functions. sluarun-hres(7) is their reference.
---@class hres.Context
---@field name string
---@field config table<string, string>

---@class hres.Layer
---@field name string
---@field nodes string
---@field total integer
---@field used integer
---@field disable_layer boolean Read back after maintenance.
---@field down boolean? Set in maintenance, it also has the layer's jobs requeued.

---@class hres.Job
---@field job_id integer
---@field sluid string Names this run of the job.
---@field nodes string
---@field user_id integer
---@field group_id integer
---@field user_name string?
---@field account string?
---@field partition string?
---@field end_time integer

---@class hres.Prep
---@field name string
---@field config table<string, string>
---@field plugin_args table<string, string>
---@field layers {name: string, count: integer, nodes: string}[]
---@field payload string?
---@field async_running boolean

---@alias hres.Environment table<string, string?> Answers lookups by name, but cannot be walked.

-- luacheck: push no max comment line length
---@alias hres.TaskFunction fun(prep: hres.Prep, job: hres.Job, node_tid: integer, global_tid: integer, env: hres.Environment): slurm.Code
-- luacheck: pop

---@class sluarun.Entry
---@field sluid string? An entry without one is left alone.
---@field job_id number?
---@field nodes string? A hostlist expression.
---@field jobinfo any For its teardown.

---@class sluarun.Inventory
---@field entries sluarun.Entry[]?
---@field bad_nodes table<string, string>? The reason, by the node's name.

---@class slurm
---@field CLUSTER_NAME string?
---@field log fun(level: integer|string, text: string?) Level 0 is info, 1 verbose, 2 to 5 debug.
---@field error fun(text: string) Logs an error, and does not raise one.
---@field user_msg fun(text: string) Logs at info, and reaches no user.
---@field log_error fun(format: string, ...: any)
---@field log_user fun(format: string, ...: any)
---@field log_info fun(format: string, ...: any)
---@field log_verbose fun(format: string, ...: any)
---@field log_debug fun(format: string, ...: any)
---@field log_debug2 fun(format: string, ...: any)
---@field log_debug3 fun(format: string, ...: any)
---@field log_debug4 fun(format: string, ...: any)
---@field to_json fun(value: any): string
---@field to_yaml fun(value: any): string
---@field from_json fun(text: string): any
---@field from_yaml fun(text: string): any
---@field time_str2mins fun(text: string): number Unlimited is -1, and a bad time -2.
---@field get_qos_priority fun(name: string): number Always 0.
slurm = {}

---Nil under Slurm's own plugin.
---@alias sluarun.Argv (string|number)[]

---@class sluarun.ExecOptions
---@field stdin string?
---@field env table<string, string|number|false>? Changes to the call's own; false unsets.
---@field timeout number? Seconds. It always ends before the call's.

---@class sluarun.Exit
---@field code integer The exit status.
---@field stdout string
---@field stderr string

---@class sluarun.HttpRequest
---@field url string
---@field method string? GET, or with a body POST.
---@field headers table<string, string|number|false>?
---@field body string?
---@field ca_file string? The authorities to trust, in place of the system's.
---@field timeout number? Seconds. It always ends before the call's.

---@class sluarun.HttpResponse
---@field status integer
---@field headers table<string, string> By their names in lower case.
---@field body string

---@class sluarun
---@field lease fun(pool: string, first: integer, last: integer): integer? # Nil if none is free.
---@field leased fun(pool: string): integer? # In a setup or teardown.
---@field exec fun(argv: sluarun.Argv, options: sluarun.ExecOptions?): sluarun.Exit?, string?
---@field http fun(request: sluarun.HttpRequest): sluarun.HttpResponse?, string?
---@field scratch fun(): string # A private folder, until the call ends.
---@field hostlist fun(expression: string): string[]
---@field LATER integer From a setup or teardown, with a reason: call me again in a while.
---@field attempt integer 1, or the number of this try of a setup or teardown.
---@field dry_run boolean
sluarun = {}

---@type fun(job: slurm.Job): slurm.Code, any
slurm_switch_job_start = nil

---@type fun(job: slurm.Job, jobinfo: any): slurm.Code, string?
slurm_switch_job_complete = nil

---@type fun(): boolean
slurm_switch_block_job_complete = nil

---@type fun(): boolean
slurm_switch_setup_special_steps = nil

---@type fun(step: slurm.Step, stepinfo: any): slurm.Code, string?
slurm_switch_step_preinit = nil

---@type fun(step: slurm.Step, stepinfo: any): slurm.Code, slurm.Environment?
slurm_switch_step_init = nil

---@type fun(step: slurm.Step, stepinfo: any): slurm.Code, string?
slurm_switch_step_postfini = nil

---@type fun(): slurm.Code, (sluarun.Inventory|string)?
sluarun_inventory = nil

---Returns 0 while the fabric answers. If it fails after a setup or teardown has, calls wait.
---@type fun(): slurm.Code, string?
sluarun_health = nil

---@type fun(ctx: hres.Context, layers: hres.Layer[]): slurm.Code
hres_create_context = nil

---@type fun(ctx: hres.Context): slurm.Code
hres_destroy_context = nil

---@type fun(ctx: hres.Context, layers: hres.Layer[]): slurm.Code
hres_maintenance = nil

---@type fun(ctx: hres.Context, args: table<string, string>): slurm.Code
hres_validate_args = nil

---@type fun(ctx: hres.Context, job: hres.Job, prep: hres.Prep): slurm.Code, (string|number)?
hres_controller_job_prerun = nil

---@type fun(ctx: hres.Context, job: hres.Job, prep: hres.Prep): slurm.Code, (string|number)?
hres_controller_job_async_prerun = nil

---@type fun(ctx: hres.Context, job: hres.Job, prep: hres.Prep): slurm.Code
hres_controller_job_revoke = nil

---@type fun(ctx: hres.Context, job: hres.Job, prep: hres.Prep): slurm.Code
hres_controller_job_epilog = nil

---@type fun(prep: hres.Prep, job: hres.Job): slurm.Code
hres_node_job_prolog = nil

---@type fun(prep: hres.Prep, job: hres.Job): slurm.Code
hres_node_job_epilog = nil

---@type hres.TaskFunction
hres_node_task_prolog = nil

---@type hres.TaskFunction
hres_node_user_task_prolog = nil

---@type hres.TaskFunction
hres_node_task_epilog = nil
