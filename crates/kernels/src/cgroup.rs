//! The memory limit of a container or a scheduler's job.
//!
//! Linux grants an allocation past such a limit, and ends the process once the pages are used. So
//! the limit has to be read; asking the allocator does not show it.

use std::sync::OnceLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// The bytes that the process's control group can still take, if it has a limit. Cached files do
/// not count as used, since the kernel drops them when it must.
pub(crate) fn free_bytes() -> Option<u64> {
    // Without a limit, only the first call reads anything.
    static LIMITED: OnceLock<Option<(System, Pid)>> = OnceLock::new();
    let (system, pid) = LIMITED.get_or_init(find_limited_process).as_ref()?;
    let limits = system.process(*pid)?.cgroup_limits()?;
    Some(limits.total_memory.saturating_sub(limits.rss))
}

fn find_limited_process() -> Option<(System, Pid)> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    system.process(pid)?.cgroup_limits()?;
    Some((system, pid))
}
