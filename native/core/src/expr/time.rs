//! Dates, times and time zones, in the proleptic Gregorian calendar that Spark uses.
//!
//! These are left to Spark: a year that `chrono` cannot hold, an instant past the zone's known
//! rules, and a reading of the clock that the zone skipped.

use chrono::{Datelike, NaiveDate};

use super::Operand;
use super::scalar::{Computed, Failure};
use crate::calendar::{MICROS_PER_DAY, MICROS_PER_SECOND, SECONDS_PER_DAY};
use crate::column::Flat;
use crate::schema::Primitive;
use crate::spec::{TimePart, TimeUnit, Zone};

pub fn date_of(days: i64) -> Option<NaiveDate> {
    NaiveDate::from_epoch_days(days.try_into().ok()?)
}

/// The parts of a day are taken from the reading of a clock, and all others from a date.
pub fn extract(part: TimePart, input: &Operand) -> Computed {
    map(input, Primitive::Int, |value| {
        let second_of_day = || value.rem_euclid(MICROS_PER_DAY) / MICROS_PER_SECOND;
        Some(match part {
            TimePart::Year => date_of(value)?.year().into(),
            TimePart::Quarter => date_of(value)?.quarter().into(),
            TimePart::Month => date_of(value)?.month().into(),
            TimePart::WeekOfYear => date_of(value)?.iso_week().week().into(),
            TimePart::DayOfYear => date_of(value)?.ordinal().into(),
            TimePart::DayOfMonth => date_of(value)?.day().into(),
            TimePart::DayOfWeek => date_of(value)?.weekday().number_from_sunday().into(),
            TimePart::WeekDay => date_of(value)?.weekday().num_days_from_monday().into(),
            TimePart::Hour => second_of_day() / 3600,
            TimePart::Minute => second_of_day() / 60 % 60,
            TimePart::Second => second_of_day() % 60,
        })
    })
}

pub fn truncate_dates(unit: TimeUnit, input: &Operand) -> Computed {
    map(input, Primitive::Date, |days| first_day(unit, days))
}

pub fn truncate(unit: TimeUnit, zone: &Zone, input: &Operand) -> Computed {
    let floor = |micros: i64, step: i64| micros.checked_sub(micros.rem_euclid(step));
    map(input, Primitive::Long, |instant| {
        let seconds = match unit {
            TimeUnit::Millisecond => return floor(instant, 1000),
            TimeUnit::Second => return floor(instant, MICROS_PER_SECOND),
            TimeUnit::Minute => 60,
            TimeUnit::Hour => 3600,
            TimeUnit::Day => SECONDS_PER_DAY,
            _ => {
                let day = first_day(unit, zone.local(instant)?.div_euclid(MICROS_PER_DAY))?;
                return zone.instant(day.checked_mul(MICROS_PER_DAY)?, None);
            }
        };
        let start = floor(zone.local(instant)?, seconds * MICROS_PER_SECOND)?;
        zone.instant(start, zone.offset_at(instant))
    })
}

pub fn to_local(zone: &Zone, input: &Operand) -> Computed {
    map(input, Primitive::Long, |instant| zone.local(instant))
}

pub fn to_instant(zone: &Zone, input: &Operand) -> Computed {
    map(input, Primitive::Long, |local| zone.instant(local, None))
}

fn map(input: &Operand, kind: Primitive, each: impl Fn(i64) -> Option<i64>) -> Computed {
    let store = |values| Flat::of_longs(values, kind);
    let values = input.longs();
    Computed::collect(
        values.iter().map(|&value| each(value)),
        Failure::AskSpark,
        store,
    )
}

fn first_day(unit: TimeUnit, days: i64) -> Option<i64> {
    let date = date_of(days)?;
    let month = match unit {
        TimeUnit::Year => 1,
        TimeUnit::Quarter => date.quarter() * 3 - 2,
        TimeUnit::Month => date.month(),
        TimeUnit::Week => return Some(days - i64::from(date.weekday().num_days_from_monday())),
        _ => return None,
    };
    Some(
        NaiveDate::from_ymd_opt(date.year(), month, 1)?
            .to_epoch_days()
            .into(),
    )
}

/// All instants, readings of the clock and offsets here are in microseconds.
impl Zone {
    fn local(&self, instant: i64) -> Option<i64> {
        instant.checked_add(self.offset_at(instant)?)
    }

    /// If the clock had the reading `local` twice, this takes the instant with the `preferred`
    /// offset, and otherwise the earlier.
    fn instant(&self, local: i64, preferred: Option<i64>) -> Option<i64> {
        // No offset is as large as a day.
        let first = self.period_of(local.checked_sub(MICROS_PER_DAY)?)?;
        let last = self.period_of(local.checked_add(MICROS_PER_DAY)?)?;
        let offsets = self.offsets.get(first..=last)?.iter();
        let offsets = offsets.map(|&seconds| i64::from(seconds) * MICROS_PER_SECOND);
        let mut candidates = preferred.into_iter().chain(offsets);
        let offset = candidates.find(|&offset| self.offset_at(local - offset) == Some(offset))?;
        Some(local - offset)
    }

    fn offset_at(&self, instant: i64) -> Option<i64> {
        Some(i64::from(*self.offsets.get(self.period_of(instant)?)?) * MICROS_PER_SECOND)
    }

    /// The index of the offset that holds at `instant`.
    fn period_of(&self, instant: i64) -> Option<usize> {
        let second = instant.div_euclid(MICROS_PER_SECOND);
        (second < self.known_until).then(|| self.transitions.partition_point(|&at| at <= second))
    }
}
