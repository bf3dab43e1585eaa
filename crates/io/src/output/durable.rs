//! Locks and flushes, on file systems that may have neither.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

/// The codes by which network file systems decline a call that they do not implement.
#[cfg(unix)]
const UNSUPPORTED: &[i32] =
    &[libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOLCK, libc::ENOTTY, libc::EINVAL];
/// `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`.
#[cfg(not(unix))]
const UNSUPPORTED: &[i32] = &[1, 50];

fn unless_unsupported(error: io::Error) -> io::Result<()> {
    let is_declined = error.raw_os_error().is_some_and(|code| UNSUPPORTED.contains(&code));
    if is_declined || error.kind() == ErrorKind::Unsupported { Ok(()) } else { Err(error) }
}

/// Forces a file's data out: a full disk or a lost server may show only then.
pub(super) fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(unless_unsupported)
}

/// Opens and locks a file, or gives `None` if another holds the lock.
pub(super) fn lock(path: &Path) -> io::Result<Option<File>> {
    // Windows cannot lock a file that is open only for appending.
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => unless_unsupported(error).map(|()| Some(file)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_ability_is_passed_over() {
        for &code in UNSUPPORTED {
            assert!(unless_unsupported(io::Error::from_raw_os_error(code)).is_ok());
        }
        for kind in [ErrorKind::StorageFull, ErrorKind::PermissionDenied] {
            assert!(unless_unsupported(kind.into()).is_err());
        }
    }

    /// Linux refuses to flush this device, as macOS does an SMB share.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_that_cannot_be_flushed_is_no_error() {
        let device = File::options().write(true).open("/dev/null").unwrap();
        assert!(device.sync_all().is_err() && sync(&device).is_ok());
    }
}
