// Runs jobs with dependencies on a pool of workers under several scheduling policies.
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;
const ROUNDS: u32 = 1;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

struct Job { duration: u32, deadline: u32, dependents: Vec<usize>, needs: u32 }

trait Policy {
    fn urgency(&self, job: &Job, now: u32) -> i64;
}
struct FirstCome;
struct Shortest;
struct LeastSlack { fan_out_bonus: i64 }

impl Policy for FirstCome {
    fn urgency(&self, _: &Job, now: u32) -> i64 { -i64::from(now) }
}
impl Policy for Shortest {
    fn urgency(&self, job: &Job, _: u32) -> i64 { -i64::from(job.duration) }
}
impl Policy for LeastSlack {
    fn urgency(&self, job: &Job, _: u32) -> i64 {
        i64::from(job.duration) - i64::from(job.deadline) + self.fan_out_bonus * job.dependents.len() as i64
    }
}

fn simulate(jobs: &[Job], policy: &dyn Policy, workers: usize) -> (u32, u32) {
    let mut waiting: Vec<u32> = jobs.iter().map(|job| job.needs).collect();
    let mut ready: BinaryHeap<_> =
        (0..jobs.len()).filter(|&i| waiting[i] == 0).map(|i| (policy.urgency(&jobs[i], 0), i)).collect();
    let (mut running, mut now, mut lateness) = (BinaryHeap::new(), 0, 0);
    loop {
        while running.len() < workers {
            let Some((_, i)) = ready.pop() else { break };
            running.push(Reverse((now + jobs[i].duration, i)));
        }
        let Some(Reverse((finish, i))) = running.pop() else { return (now, lateness) };
        now = finish;
        lateness += now.saturating_sub(jobs[i].deadline);
        for &next in &jobs[i].dependents {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push((policy.urgency(&jobs[next], now), next));
            }
        }
    }
}

fn main() {
    let policies: Vec<Box<dyn Policy>> =
        vec![Box::new(FirstCome), Box::new(Shortest), Box::new(LeastSlack { fan_out_bonus: 40 })];
    let (mut sum, mut fastest) = (0u32, u32::MAX);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(1745));
        let mut jobs: Vec<Job> = Vec::new();
        for i in 0..1200 {
            let needs = rng.below(4).min(i);
            (0..needs).for_each(|_| jobs[rng.below(i) as usize].dependents.push(i as usize));
            let (duration, deadline) = (1 + rng.below(90), i * 6 + rng.below(900));
            jobs.push(Job { duration, deadline, dependents: Vec::new(), needs });
        }
        for (policy, workers) in policies.iter().flat_map(|p| [(p, 4), (p, 12)]) {
            let (span, lateness) = simulate(&jobs, policy.as_ref(), workers);
            fastest = fastest.min(span);
            sum = sum.wrapping_mul(31).wrapping_add(span ^ lateness);
        }
    }
    println!("shortest span {fastest}\nchecksum {sum:08x}");
}
