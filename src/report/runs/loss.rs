//! When a run lost its time. The agents tell how much each container lost between two scrapes, and the log which of
//! those moments it was most likely lost in. src/report/README.md explains the method.

use super::curve::{Curve, Flow};
use super::timeline::{self, Moment, Phase, Shares};
use crate::eventlog::LoggedRun;
use crate::history::{ContainerDelay, RunLoss};
use crate::math::ratio;
use crate::model::Role;

/// The run is drawn in this many columns.
pub const COLUMNS: usize = 200;
/// A log does not show how much of its time an executor was paused while it started, or after the log was cut off.
const ASSUMED_PAUSED_SHARE: f64 = 0.5;
/// Every moment weighs at least this, so that a delay between two scrapes always has a place.
const LEAST_WEIGHT: f64 = 0.02;

/// What the agents measured of a run.
pub struct AgentDelays {
    pub loss: RunLoss,
    pub containers: Vec<ContainerDelay>,
}

pub struct PlacedLoss {
    pub shares: Shares,
    /// The driver's JVM starts before its log does, and an unfinished log may stop early.
    pub outside_the_log_seconds: f64,
    /// From the first container's start to the last one's end, or further if the log is. The log starts at 0.
    pub span_seconds: (f64, f64),
    /// The share of each column's time that was lost.
    pub lost_shares: Vec<f64>,
    /// No container's series was found, so the log alone says when the time was lost.
    pub is_by_the_log_alone: bool,
}

/// The part of a moment that lies in one column. Times are seconds from the log's start.
struct Piece {
    from: f64,
    to: f64,
    column: usize,
    /// Absent outside the log.
    moment: Option<usize>,
    phase: Phase,
}

/// One container's delay between two scrapes.
struct Stretch {
    from: f64,
    to: f64,
    delay_seconds: f64,
}

impl Piece {
    fn seconds(&self) -> f64 {
        self.to - self.from
    }

    /// How likely an executor was to be frozen then. Frozen tasks are off the CPU.
    fn executor_weight(&self) -> f64 {
        match self.phase {
            Phase::Waiting | Phase::Unknown => ASSUMED_PAUSED_SHARE,
            Phase::Tasks(mix) => f64::from(mix.paused_share).max(LEAST_WEIGHT),
            Phase::NoTasks => LEAST_WEIGHT,
        }
    }

    /// How much of it the run waited for its driver.
    fn driver_weight(&self) -> f64 {
        match self.phase {
            Phase::Waiting | Phase::Unknown => 1.0 - ASSUMED_PAUSED_SHARE,
            Phase::Tasks(mix) => f64::from(mix.scheduling_share).max(LEAST_WEIGHT),
            Phase::NoTasks => 1.0,
        }
    }
}

/// `None` if what the run lost is unknown.
pub fn place(run: &LoggedRun, delays: &AgentDelays) -> Option<PlacedLoss> {
    let total_seconds = delays.loss.total().limit?;
    let mut moments = Vec::new();
    timeline::share_out(run, |moment| {
        moments.push(*moment);
        0.0
    });
    let (start_ms, end_ms) = run.span_ms();
    let [drivers, executors] = [Role::Driver, Role::Executor].map(|role| stretches(delays, role, start_ms));
    let log_seconds = timeline::seconds_between(start_ms, end_ms);
    let widen = |(from, to): (f64, f64), each: &Stretch| (from.min(each.from), to.max(each.to));
    let span_seconds = drivers.iter().chain(&executors).fold((0.0, log_seconds), widen);
    let after_the_log = if run.end_ms.is_some() { Phase::NoTasks } else { Phase::Unknown };
    let pieces = cut_into_pieces(&moments, start_ms, span_seconds, after_the_log);

    let of_role = |role, measured, weight: fn(&Piece) -> f64| {
        scaled(measured, &pieces, weight, delays.loss.due_to(role).limit.unwrap_or(0.0))
    };
    let by_driver = of_role(Role::Driver, drivers_delay(&pieces, &drivers), Piece::driver_weight);
    let by_executors = of_role(Role::Executor, executors_delay(&pieces, &executors), Piece::executor_weight);
    let lost = within_their_time(by_driver.iter().zip(by_executors).map(|(a, b)| a + b).collect(), &pieces);

    let (mut by_moment, mut lost_shares) = (vec![0.0; moments.len()], vec![0.0; COLUMNS]);
    for (piece, seconds) in pieces.iter().zip(lost) {
        lost_shares[piece.column] += seconds * COLUMNS as f64 / (span_seconds.1 - span_seconds.0);
        piece.moment.into_iter().for_each(|index| by_moment[index] += seconds);
    }
    let outside_the_log_seconds = (total_seconds - by_moment.iter().sum::<f64>()).max(0.0);
    let mut by_moment = by_moment.into_iter();
    Some(PlacedLoss {
        shares: timeline::share_out(run, |_| by_moment.next().unwrap_or(0.0)),
        outside_the_log_seconds,
        span_seconds,
        lost_shares,
        is_by_the_log_alone: delays.containers.is_empty() && total_seconds > 0.0,
    })
}

fn stretches(delays: &AgentDelays, role: Role, start_ms: u64) -> Vec<Stretch> {
    let start_unix_seconds = start_ms as f64 / 1e3;
    let containers = delays.containers.iter().filter(|container| container.role == role);
    let scrapes = containers.flat_map(|container| container.limit_delay_seconds.array_windows());
    let stretch = |&[(from, before), (to, after)]: &[(f64, f64); 2]| Stretch {
        from: from - start_unix_seconds,
        to: to - start_unix_seconds,
        delay_seconds: (after - before).max(0.0),
    };
    scrapes.map(stretch).collect()
}

fn cut_into_pieces(moments: &[Moment], start_ms: u64, (first, last): (f64, f64), after_the_log: Phase) -> Vec<Piece> {
    let at = |ms: u64| timeline::seconds_between(start_ms, ms);
    let ends = moments.iter().enumerate().map(|(index, moment)| (at(moment.to_ms), Some(index), moment.phase));
    let column_end = |column: usize| first + (last - first) * (column + 1) as f64 / COLUMNS as f64;
    let (mut pieces, mut from, mut column) = (Vec::new(), first, 0);
    for (end, moment, phase) in
        [(0.0, None, Phase::NoTasks)].into_iter().chain(ends).chain([(last, None, after_the_log)])
    {
        while from < end {
            let to = if column + 1 < COLUMNS { end.min(column_end(column)) } else { end };
            pieces.extend((to > from).then_some(Piece { from, to, column, moment, phase }));
            column += usize::from(to < end);
            from = from.max(to);
        }
    }
    pieces
}

/// The driver is taken to lose evenly between two scrapes, and that holds the run up only while the run waits for it.
fn drivers_delay(pieces: &[Piece], stretches: &[Stretch]) -> Vec<f64> {
    let flow = |each: &Stretch| Flow { from: each.from, to: each.to, rate: each.delay_seconds / (each.to - each.from) };
    let delay = Curve::of_flows(stretches.iter().filter(|each| each.to > each.from).map(flow));
    pieces.iter().map(|piece| piece.driver_weight() * delay.between(piece.from, piece.to)).collect()
}

/// Executors lose time side by side, so the run loses their sum divided by the number that were at work.
fn executors_delay(pieces: &[Piece], stretches: &[Stretch]) -> Vec<f64> {
    let alive = Curve::of_flows(stretches.iter().map(|each| Flow { from: each.from, to: each.to, rate: 1.0 }));
    let at_work = |piece: &Piece| match piece.phase {
        Phase::Tasks(mix) => f64::from(mix.busy_executors),
        _ => (alive.between(piece.from, piece.to) / piece.seconds()).max(1.0),
    };
    let weight_flow =
        |piece: &Piece| Flow { from: piece.from, to: piece.to, rate: piece.executor_weight() * at_work(piece) };
    let weights = Curve::of_flows(pieces.iter().map(weight_flow));
    let delay_for_each_weight = Curve::of_flows(stretches.iter().filter_map(|each| {
        Some(Flow {
            from: each.from,
            to: each.to,
            rate: ratio(each.delay_seconds, weights.between(each.from, each.to))?,
        })
    }));
    pieces.iter().map(|piece| piece.executor_weight() * delay_for_each_weight.between(piece.from, piece.to)).collect()
}

/// Makes the pieces add up to the run's total, which is worked out in one place for every tool. Where nothing was
/// measured, the weights alone share it out.
fn scaled(measured: Vec<f64>, pieces: &[Piece], weight: fn(&Piece) -> f64, total_seconds: f64) -> Vec<f64> {
    let by_weight = || pieces.iter().map(|piece| weight(piece) * piece.seconds()).collect();
    let amounts = if measured.iter().sum::<f64>() > 0.0 { measured } else { by_weight() };
    let factor = ratio(total_seconds, amounts.iter().sum()).unwrap_or(0.0);
    amounts.into_iter().map(|amount| amount * factor).collect()
}

/// No piece loses more than it lasted. What is over goes to those that lose already, and then to any that have room.
fn within_their_time(mut lost: Vec<f64>, pieces: &[Piece]) -> Vec<f64> {
    let total_seconds: f64 = lost.iter().sum();
    let appetites: [fn(f64) -> f64; 2] = [|lost_share| lost_share * (1.0 - lost_share), |lost_share| 1.0 - lost_share];
    lost.iter_mut().zip(pieces).for_each(|(seconds, piece)| *seconds = seconds.min(piece.seconds()));
    for appetite in appetites {
        let wanted = |seconds: f64, piece: &Piece| piece.seconds() * appetite(seconds / piece.seconds());
        let all_wanted = lost.iter().zip(pieces).map(|(seconds, piece)| wanted(*seconds, piece)).sum();
        let given_share = ratio(total_seconds - lost.iter().sum::<f64>(), all_wanted).unwrap_or(0.0).clamp(0.0, 1.0);
        lost.iter_mut().zip(pieces).for_each(|(seconds, piece)| *seconds += given_share * wanted(*seconds, piece));
    }
    lost
}
