//! A recorded frame as a queue of submissions, so that a slow device can render it a little at a time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use escarp_plan::PassTimes;

use super::GlobalsBuffer;
use crate::Gpu;

pub struct Submission {
    pub commands: wgpu::CommandBuffer,
    /// The first row of workgroups, if this submission is a slice of a compute pass.
    pub first_workgroup_row: Option<u32>,
    /// The name of the timed pass that ends with this submission.
    pub ends_pass: Option<&'static str>,
}

#[derive(Default)]
pub struct SubmissionQueue {
    queue: VecDeque<Submission>,
    /// The time spent so far on the current pass.
    pass_time: Duration,
}

impl SubmissionQueue {
    pub fn push(&mut self, submission: Submission) {
        self.queue.push_back(submission);
    }

    pub fn clear(&mut self) {
        self.queue.clear();
        self.pass_time = Duration::ZERO;
    }

    /// Submits from the queue until `budget` is used up, and returns whether the queue is empty. With a budget or with
    /// `times`, it waits for the device after each submission, so that the time can be measured.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        globals: &mut GlobalsBuffer,
        budget: Option<Duration>,
        mut times: Option<&mut PassTimes>,
    ) -> bool {
        let start = Instant::now();
        while let Some(submission) = self.queue.pop_front() {
            let submitted_at = Instant::now();
            if let Some(row) = submission.first_workgroup_row {
                globals.set_first_workgroup_row(gpu, row);
            }
            gpu.queue.submit([submission.commands]);
            if times.is_some() || (budget.is_some() && !self.queue.is_empty()) {
                // A lost device is reported later, by the caller that waits for the frame.
                gpu.finish().ok();
            }
            self.pass_time += submitted_at.elapsed();
            if let Some((times, pass)) = times.as_mut().zip(submission.ends_pass) {
                times.entry(pass).or_default().push(std::mem::take(&mut self.pass_time));
            }
            if budget.is_some_and(|budget| start.elapsed() > budget) {
                break;
            }
        }
        self.queue.is_empty()
    }
}
