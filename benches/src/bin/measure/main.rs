//! This library's side of the comparison in `peers/`: `measure ANSWER_FILE JOB ARGUMENTS...`.
//!
//! It prints the job's best time in seconds and the process's peak memory in MB, and writes the
//! answer as little-endian doubles, which is also the format of the clouds that it reads.

mod jobs;
mod workflows;

use std::error::Error;
use std::sync::OnceLock;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A job's best time, and its answer.
type Measured = (f64, Vec<f64>);

/// Repeats the work for a second and at least three times, unless once takes over ten seconds.
fn best_of<T>(mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let (begun, mut best) = (Instant::now(), f64::INFINITY);
    for run in 1.. {
        let started = Instant::now();
        let result = work()?;
        best = best.min(started.elapsed().as_secs_f64());
        if best > 10.0 || run >= 3 && begun.elapsed().as_secs_f64() > 1.0 {
            return Ok((best, result));
        }
    }
    unreachable!("the loop returns")
}

/// As [`best_of`], against a peer too slow to be repeated. The peak memory is then that of one run on
/// both sides, without the gaps that repeats leave in the heap.
fn best_of_after_peak<T>(mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    work()?;
    peak_megabytes();
    best_of(work)
}

/// The process's peak memory when this was first called.
fn peak_megabytes() -> Option<f64> {
    static PEAK: OnceLock<Option<f64>> = OnceLock::new();
    *PEAK.get_or_init(peak_so_far)
}

fn peak_so_far() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let [answer_file, job @ ..] = &words[..] else { return Err("no answer file".into()) };
    let (seconds, answer) = jobs::run(job)?;
    println!("{seconds} {}", peak_megabytes().unwrap_or(f64::NAN));
    Ok(std::fs::write(
        answer_file,
        answer.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<_>>(),
    )?)
}
