//! One line on a terminal that says how the running query is getting on. Pipes and logs get nothing.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{FormattedDuration, ProgressBar, ProgressStyle};
use unskew_words::{phrase, say};

use crate::output::layout;
use crate::output::terminal::{self, Verbosity};

/// Work that is over sooner shows no progress.
const QUIET: Duration = Duration::from_millis(700);
const REDRAW: Duration = Duration::from_millis(100);
const NAME_WIDTH: usize = 30;
const BAR_STEPS: u64 = 1000;
/// Less than this says too little about the time that the rest will take.
const LEAST_FOR_ESTIMATE: f64 = 0.01;

/// Engines report from threads of their own.
static STATE: Mutex<State> = Mutex::new(State::UNKNOWN);

/// Of many scripts: how many are done, how many there are, and the name of the one at hand.
static JOB: Mutex<Option<(usize, usize, String)>> = Mutex::new(None);

/// Each engine knows only some of this.
#[derive(Clone, Copy)]
pub struct State {
    /// The part that is done, from 0 to 1.
    pub fraction: Option<f64>,
    pub rows: Option<u64>,
    pub is_queued: bool,
}

/// Shows an activity with whatever is reported, until it is dropped.
pub struct Line {
    done: Sender<()>,
    drawing: Option<JoinHandle<()>>,
}

impl Line {
    pub fn show(activity: &str) -> Option<Self> {
        if terminal::is_quiet() || job().is_some() || !io::stderr().is_terminal() {
            return None;
        }
        report(State::UNKNOWN);
        let (activity, (done, is_done)) = (activity.to_owned(), mpsc::channel());
        let drawing = thread::spawn(move || {
            draw(&activity, |time| is_done.recv_timeout(time) == Err(RecvTimeoutError::Timeout));
        });
        Some(Self { done, drawing: Some(drawing) })
    }
}

impl Drop for Line {
    /// Waits until the line is cleared, so that nothing is printed into it.
    fn drop(&mut self) {
        let _ = self.done.send(());
        let _ = self.drawing.take().map(JoinHandle::join);
    }
}

/// One line for many scripts, in place of one for each query.
pub struct ScriptsDone(Option<Line>);

impl ScriptsDone {
    pub fn show(count: usize) -> Self {
        // With -v, the queries would be printed into it.
        let line = (terminal::verbosity() == Verbosity::Usual).then(|| Line::show("")).flatten();
        *job() = line.is_some().then(|| (0, count, String::new()));
        Self(line)
    }

    pub fn start(&self, done: usize, name: &str) {
        report(State::UNKNOWN);
        job().iter_mut().for_each(|job| *job = (done, job.1, layout::one_line(name)));
    }
}

impl Drop for ScriptsDone {
    fn drop(&mut self) {
        self.0.take();
        job().take();
    }
}

fn job() -> MutexGuard<'static, Option<(usize, usize, String)>> {
    JOB.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn report(latest: State) {
    *state() = latest;
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn draw(activity: &str, goes_on_after: impl Fn(Duration) -> bool) {
    let start = Instant::now();
    if !goes_on_after(QUIET) {
        return;
    }
    let style = |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let with_bar = style("{prefix} [{bar:16}] {percent:>3}% {wide_msg}").progress_chars("=> ");
    let without_bar = style("{prefix} {wide_msg}");
    let bar = ProgressBar::new(BAR_STEPS);
    loop {
        let (mut latest, elapsed, mut activity) = (*state(), start.elapsed(), activity.to_owned());
        if let Some((done, count, name)) = &*job() {
            latest.fraction = Some(*done as f64 / *count as f64);
            activity = format!("{}/{count} {}", done + 1, layout::cut(name, NAME_WIDTH));
        }
        bar.set_style(if latest.fraction.is_some() { with_bar.clone() } else { without_bar.clone() });
        bar.set_prefix(format!("{} {activity}", FormattedDuration(elapsed)));
        bar.set_position((latest.fraction.unwrap_or(0.0) * BAR_STEPS as f64) as u64);
        bar.set_message(latest.details(elapsed));
        if !goes_on_after(REDRAW) {
            return bar.finish_and_clear();
        }
    }
}

impl State {
    pub const UNKNOWN: Self = Self { fraction: None, rows: None, is_queued: false };

    fn details(self, elapsed: Duration) -> String {
        let queued = self.is_queued.then(|| phrase("(compiling or queued)", "（编译或排队中）").to_owned());
        let left = self.time_left(elapsed).map(|left| say!("{} left", "剩余 {}", FormattedDuration(left)));
        [queued, self.rows.map(layout::rows), left].into_iter().flatten().collect::<Vec<_>>().join(phrase(", ", "，"))
    }

    fn time_left(self, elapsed: Duration) -> Option<Duration> {
        let done = self.fraction.filter(|done| (LEAST_FOR_ESTIMATE..1.0).contains(done))?;
        Some(elapsed.mul_f64((1.0 - done) / done))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_is_told_only_where_the_part_done_allows_it() {
        let left = |fraction| State { fraction, ..State::UNKNOWN }.time_left(Duration::from_secs(10));
        assert_eq!(left(Some(0.25)), Some(Duration::from_secs(30)));
        assert_eq!([None, Some(0.0), Some(1.0), Some(f64::NAN)].map(left), [None; 4]);
    }
}
