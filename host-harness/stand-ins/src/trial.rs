//! Tries something that may crash, in a copy of the process.
//!
//! LLVM's bitcode reader trusts its input: damaged bitcode can make it fault, abort, spin or ask
//! for all the memory there is, and bitcode has no checksum to look at first.

use std::io::{self, Read, Write};
use std::{fs, ptr};

/// What the copy may use beyond what the process has, and the longest that it may take.
const MAX_BYTES: u64 = 4 << 30;
const MAX_SECONDS: u32 = 120;

/// Whether `action` would return. It has no effect here. True if the system allows no trial.
pub fn survives(action: impl FnOnce()) -> bool {
    let Ok((mut verdict, mut report)) = io::pipe() else {
        return true;
    };
    // SAFETY: the child has only this thread. It uses the allocator, which the C library keeps
    // usable across `fork`, and what the caller has locked; then it leaves without clean-up.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            confine();
            action();
            libc::_exit(report.write_all(b"y").is_err().into());
        }
        drop(report);
        if child < 0 {
            return true;
        }
        // The exit status would not do: the program may reap or ignore its children.
        let survived = verdict.read_exact(&mut [0]).is_ok();
        libc::waitpid(child, ptr::null_mut(), 0);
        survived
    }
}

/// Makes this process fail quickly and silently, whatever the program has set up.
fn confine() {
    extern "C" fn leave() {
        // SAFETY: it has no preconditions.
        unsafe { libc::_exit(1) }
    }
    use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    let limit = |bytes| libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    // SAFETY: these change only the state of this process, which is a throwaway.
    unsafe {
        libc::close(libc::STDERR_FILENO);
        libc::atexit(leave);
        for signal in [SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        if let Some(bytes) = address_space() {
            libc::setrlimit(libc::RLIMIT_AS, &limit(bytes + MAX_BYTES));
        }
        libc::alarm(MAX_SECONDS);
    }
}

fn address_space() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let size = status
        .lines()
        .find_map(|line| line.strip_prefix("VmSize:"))?;
    Some(size.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}
