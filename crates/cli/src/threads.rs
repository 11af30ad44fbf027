//! Starts the worker threads. A run is over in milliseconds, so how they start is a good part of it.

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Deep enough for the longest chain of values that the engine follows.
const STACK_BYTES: usize = 32 << 20;
const HEAP_BYTES: usize = 16 << 20;
/// Each thread reserves address space, and a repository has too few files to keep more busy.
const MAX_THREADS: usize = 8;

/// Runs `task` on this thread, as one of the workers.
pub fn run<T: Send>(task: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    stacker::grow(STACK_BYTES, || pool()?.install(task))
}

fn pool() -> Result<ThreadPool> {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let (threads, leave_this_core) = (asked.unwrap_or_else(|| cores::count().min(MAX_THREADS)), cores::leaver());
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).use_current_thread();
    let start = move |_| {
        leave_this_core();
        widen_heap();
    };
    let pool = builder.start_handler(start).build()?;
    // A thread that waits for this core must run before it can leave.
    std::thread::yield_now();
    widen_heap();
    Ok(pool)
}

#[cfg(target_os = "linux")]
mod cores {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

    /// The standard library would also read the cgroup's quota, which takes longer and means little for so short a run.
    pub fn count() -> usize {
        sched_getaffinity(None).map_or(1, |allowed| allowed.count() as usize)
    }

    /// In a virtual machine, Linux often queues a new thread behind its parent for milliseconds while other cores idle.
    /// The result moves the thread that calls it off the present core, and leaves it free to run anywhere again.
    pub fn leaver() -> impl Fn() {
        let taken = sched_getcpu();
        move || {
            let is_crowded = sched_getcpu() == taken && taken < CpuSet::MAX_CPU;
            if is_crowded && let Ok(allowed) = sched_getaffinity(None) {
                let mut others = allowed;
                others.unset(taken);
                // With no other core this fails, and the thread stays.
                let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod cores {
    pub fn count() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    pub fn leaver() -> impl Fn() {
        || ()
    }
}

/// glibc grows a thread's heap by one system call a page, unless the heap has once been this large. The first block
/// is mapped apart and raises the size up to which blocks come from the heap. Neither is touched, so neither is resident.
fn widen_heap() {
    for bytes in [HEAP_BYTES + (1 << 20), HEAP_BYTES] {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(bytes)));
    }
}
