//! A recorded frame as a queue of submissions, so that a slow device can do it a little at a time.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::Globals;
use crate::Gpu;

/// How long each pass took, each time that it ran.
pub type PassTimes = BTreeMap<&'static str, Vec<Duration>>;

pub struct Step {
    pub commands: wgpu::CommandBuffer,
    /// If it is a slice of a compute pass, the row of workgroups that it starts at.
    pub first_group: Option<u32>,
    /// The pass that ends with it.
    pub ends: Option<&'static str>,
}

#[derive(Default)]
pub struct Steps {
    queue: VecDeque<Step>,
    /// On the pass that is under way.
    spent: Duration,
}

impl Steps {
    pub fn push(&mut self, step: Step) {
        self.queue.push_back(step);
    }

    pub fn clear(&mut self) {
        self.queue.clear();
        self.spent = Duration::ZERO;
    }

    /// Submits steps until `budget` is used up, and says whether that was all. With a budget or with `times`,
    /// each is waited for.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        globals: &wgpu::Buffer,
        budget: Option<Duration>,
        mut times: Option<&mut PassTimes>,
    ) -> bool {
        let start = Instant::now();
        while let Some(step) = self.queue.pop_front() {
            let submitted = Instant::now();
            if let Some(group) = step.first_group {
                Globals::set_first_group(gpu, globals, group);
            }
            gpu.queue.submit([step.commands]);
            if times.is_some() || (budget.is_some() && !self.queue.is_empty()) {
                // A lost device is reported by whoever waits for the frame.
                gpu.finish().ok();
            }
            self.spent += submitted.elapsed();
            if let Some((times, pass)) = times.as_mut().zip(step.ends) {
                times.entry(pass).or_default().push(std::mem::take(&mut self.spent));
            }
            if budget.is_some_and(|budget| start.elapsed() > budget) {
                break;
            }
        }
        self.queue.is_empty()
    }
}
