//! The memory limit of a container or a scheduler's job.
//!
//! Linux grants an allocation past such a limit, and ends the process once the pages are used. So
//! the limit has to be read; asking the allocator does not show it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use procfs_core::process::{MountInfo, MountInfos};
use procfs_core::{FromRead, ProcessCGroup, ProcessCGroups};

/// Version 1 writes no limit as a number just below `i64::MAX`.
const UNLIMITED: u64 = 1 << 62;

/// The bytes that the process's control groups can still take, if any has a limit. Cached files do
/// not count as used, since the kernel drops them when it must.
pub(crate) fn free_bytes() -> Option<u64> {
    // Without a limit, only the first call reads anything.
    static LIMITED: LazyLock<Option<Limited>> = LazyLock::new(|| {
        let groups = ProcessCGroups::from_file("/proc/self/cgroup").ok()?;
        Limited::find(&groups.0, &MountInfos::from_file("/proc/self/mountinfo").ok()?.0)
    });
    LIMITED.as_ref()?.free_bytes()
}

#[derive(Clone, Copy)]
enum Version {
    V1,
    V2,
}

impl Version {
    fn holds(self, group: &ProcessCGroup) -> bool {
        match self {
            Self::V1 => group.controllers.iter().any(|controller| controller == "memory"),
            Self::V2 => group.hierarchy == 0,
        }
    }

    fn is_at(self, mount: &MountInfo) -> bool {
        match self {
            Self::V1 => mount.fs_type == "cgroup" && mount.super_options.contains_key("memory"),
            Self::V2 => mount.fs_type == "cgroup2",
        }
    }

    fn free_bytes(self, folder: &Path) -> Option<u64> {
        let (limit_file, used_key) = match self {
            Self::V1 => ("memory.limit_in_bytes", "total_rss "),
            Self::V2 => ("memory.max", "anon "),
        };
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let limit: u64 =
            read(limit_file)?.trim().parse().ok().filter(|&bytes| bytes < UNLIMITED)?;
        let used =
            read("memory.stat")?.lines().find_map(|l| l.strip_prefix(used_key)?.parse().ok());
        Some(limit.saturating_sub(used?))
    }
}

/// Of the process's group and those above it, the folders of the ones with a limit.
struct Limited {
    version: Version,
    folders: Vec<PathBuf>,
}

impl Limited {
    fn find(groups: &[ProcessCGroup], mounts: &[MountInfo]) -> Option<Self> {
        // Where both versions are mounted, version 2 has only the controllers that 1 lacks.
        let (version, group) = [Version::V1, Version::V2].into_iter().find_map(|version| {
            groups.iter().find(|group| version.holds(group)).map(|group| (version, group))
        })?;
        mounts.iter().filter(|mount| version.is_at(mount)).find_map(|mount| {
            // The list of mounts has octal escapes, and systemd's names have backslashes.
            let root = mount.root.replace(r"\040", " ").replace(r"\134", r"\");
            let below = Path::new(&group.pathname).strip_prefix(root).ok()?;
            let folders = below.ancestors().map(|path| mount.mount_point.join(path));
            let folders = folders.filter(|folder| version.free_bytes(folder).is_some()).collect();
            Some(Self { version, folders })
        })
    }

    fn free_bytes(&self) -> Option<u64> {
        self.folders.iter().filter_map(|folder| self.version.free_bytes(folder)).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A mount is its root and its last three fields. All lead to one folder, which holds `files`.
    fn free_with(groups: &str, mounts: &[[&str; 2]], files: &[[&str; 2]]) -> Option<u64> {
        let folder = tempfile::tempdir().unwrap();
        for [name, text] in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| fs::write(path, text))
                .unwrap();
        }
        let mount = |[root, kind]: &[&str; 2]| {
            let line = format!("40 36 0:36 {root} {} rw - {kind}", folder.path().display());
            MountInfo::from_line(&line).unwrap()
        };
        let groups = ProcessCGroups::from_read(groups.as_bytes()).unwrap();
        Limited::find(&groups.0, &Vec::from_iter(mounts.iter().map(mount)))?.free_bytes()
    }

    #[test]
    fn the_tightest_group_above_the_process_decides() {
        let free = |step_limit| {
            let files = [
                ["job/memory.max", "1000\n"],
                ["job/memory.stat", "anon_thp 7\nanon 300\nfile 600\n"],
                ["job/step/memory.max", step_limit],
                ["job/step/memory.stat", "anon 100\n"],
            ];
            free_with("0::/job/step\n", &[["/", "cgroup2 cgroup2 rw"]], &files)
        };
        assert_eq!(["max\n", "900\n", "500\n", "50\n"].map(free), [700, 700, 400, 0].map(Some));
    }

    #[test]
    fn a_container_of_version_1_has_its_own_group_as_the_root() {
        let mounts = [
            ["/", "cgroup2 cgroup2 rw"],
            ["/", "cgroup cgroup rw,cpu"],
            [r"/a\134x2db.scope", "cgroup cgroup rw,memory"],
        ];
        let free = |limit| {
            let files =
                [["memory.limit_in_bytes", limit], ["memory.stat", "rss 1\ntotal_rss 200\n"]];
            free_with("4:memory:/a\\x2db.scope\n1:cpu:/\n0::/\n", &mounts, &files)
        };
        assert_eq!(["1000\n", "9223372036854771712\n"].map(free), [Some(800), None]);
    }
}
