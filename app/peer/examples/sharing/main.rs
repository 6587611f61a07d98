//! The benchmark of sharing: `sharing [edits|peers|history|objects|stall|cpu]...`. With no argument, it runs all of them.
//!
//! Real peers run in this one process and talk over the loopback. `docs/performance.md` gives the method and the figures.

mod cpu;
mod edits;
mod history;
mod many_peers;
mod member;
mod objects;
mod slow_relay;

use std::time::Duration;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type BenchPart = fn() -> Outcome;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn main() -> Outcome {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let parts: [(&str, BenchPart); 6] = [
        ("edits", edits::run),
        ("peers", many_peers::run),
        ("history", history::run),
        ("objects", objects::compare_receivers),
        ("stall", objects::stall_one_receiver),
        ("cpu", cpu::run),
    ];
    if let Some(unknown) = chosen.iter().find(|name| parts.iter().all(|(part, _)| part != name)) {
        return Err(format!("there is no part named {unknown}").into());
    }
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);
    parts.into_iter().filter(|(name, _)| is_chosen(name)).try_for_each(|(_, run)| run())
}

/// The median, the 95th percentile and the greatest of some times.
fn spread(mut times: Vec<Duration>) -> String {
    if times.is_empty() {
        return "none".into();
    }
    times.sort();
    let ms = |percent: usize| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3;
    format!("median {:.1} ms, 95% {:.1} ms, most {:.1} ms", ms(50), ms(95), ms(100))
}
