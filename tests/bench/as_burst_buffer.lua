-- Appended to switch.lua, this makes it a burst_buffer.lua whose status request does one setup.
for name in ("job_process pools job_teardown setup data_in test_data_in real_size paths pre_run "
    .. "post_run data_out test_data_out"):gmatch("%S+") do
    _G["slurm_bb_" .. name] = function() return slurm.SUCCESS end
end

_G.slurm_bb_get_status = function()
    local code, jobinfo = slurm_switch_job_start({ job_id = 1, network = "vnis=2,tc=bulk" })
    return code, "vni " .. jobinfo.vnis[1]
end
