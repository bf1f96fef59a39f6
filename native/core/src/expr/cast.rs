//! Spark's casts between primitive types, apart from those that need a time zone.

use std::borrow::Cow;
use std::str::FromStr;

use chrono::{Datelike, NaiveDate};
use serac_kernels::{Mask, Strings};

use super::arithmetic::wrap;
use super::decimal::{self, scale_of};
use super::scalar::{Computed, Failure};
use super::time::date_of;
use super::{Evaluated, Operand, Unsure};
use crate::calendar::MICROS_PER_DAY;
use crate::column::{Column, Flat};
use crate::schema::Primitive::{self, *};
use crate::spec::{EvalMode, Operator};

pub fn apply(mode: EvalMode, input: &Operand, kind: Primitive) -> Evaluated<Computed> {
    let store = |values| Flat::of_longs(values, kind);
    let fitting = |value: i64| Some(value).filter(|&value| wrap(value, kind) == value);
    Ok(match (input.kind, kind) {
        (Byte | Short | Int | Long, Boolean) => {
            Flat::Bits(Mask::from_values(&input.longs(), |value| value != 0)).into()
        }
        (Boolean | Byte | Short | Int | Long, Byte | Short | Int | Long) => {
            let narrowed = |&value: &i64| match mode {
                EvalMode::Legacy => Some(wrap(value, kind)),
                _ => fitting(value),
            };
            Computed::collect(input.longs().iter().map(narrowed), mode.into(), store)
        }
        (Byte | Short | Int | Long, Float | Double) => {
            // A long goes straight to a float. By way of a double it would be rounded twice.
            let rounded = |&value: &i64| match kind {
                Float => f64::from(value as f32),
                _ => value as f64,
            };
            Flat::of_doubles(input.longs().iter().map(rounded).collect(), kind).into()
        }
        (Float | Double, Float | Double) => Flat::of_doubles(input.doubles().into(), kind).into(),
        (Float | Double, Byte | Short | Int | Long) => {
            let truncated =
                |&value: &f64| fitting(value as i64).filter(|_| value.abs() < i64::MAX as f64);
            Computed::collect(
                input.doubles().iter().map(truncated),
                Failure::AskSpark,
                store,
            )
        }
        (Byte | Short | Int | Long | Decimal { .. }, Decimal { .. }) => {
            let zeros = Column::from(Flat::Int64(vec![0; input.len()]));
            let zeros = Operand::new(Cow::Owned(zeros), Long);
            decimal::apply(Operator::Add, mode, input, &zeros, kind)?
        }
        (Decimal { scale, .. }, Byte | Short | Int | Long) => {
            let unit = 10i128.checked_pow(scale as u32).ok_or(Unsure)?;
            let truncated = |&value: &i128| fitting(i64::try_from(value / unit).ok()?);
            let values = input.wide_numbers();
            Computed::collect(values.iter().map(truncated), Failure::AskSpark, store)
        }
        (Decimal { .. }, Double) => decimals_to_doubles(input),
        (Date, Timestamp { utc: false }) => {
            let midnight = |&days: &i64| days.checked_mul(MICROS_PER_DAY);
            Computed::collect(input.longs().iter().map(midnight), Failure::AskSpark, store)
        }
        (Timestamp { utc: false }, Date) => {
            let day = |micros: &i64| micros.div_euclid(MICROS_PER_DAY);
            store(input.longs().iter().map(day).collect()).into()
        }
        (Byte | Short | Int | Long, String) => to_text(input, |value| Some(value.to_string())),
        (Date, String) => to_text(input, |days| {
            let date = date_of(days).filter(|date| (0..=9999).contains(&date.year()))?;
            Some(date.to_string())
        }),
        // Spark's parsers accept many more forms, such as spaces and fractions.
        (String, Byte | Short | Int | Long) => {
            from_text(input, kind, |text| fitting(i64::from_str(text).ok()?))?
        }
        (String, Date) => from_text(input, kind, parse_date)?,
        _ => return Err(Unsure),
    })
}

/// Returns the function that gives the double nearest to a decimal of `scale`, as Java does.
pub fn nearest_double(scale: i32) -> impl Fn(&i128) -> Option<f64> {
    /// A double holds the powers of ten up to this one exactly.
    const MAX_EXACT_POWER: i32 = 22;
    let unit = (0..scale).fold(1.0, |power, _| power * 10.0);
    // The quotient of two exact doubles is correctly rounded, and so is what the parser gives.
    move |&digits| match digits.unsigned_abs() < 1 << f64::MANTISSA_DIGITS
        && scale <= MAX_EXACT_POWER
    {
        true => Some(digits as i64 as f64 / unit),
        false => format!("{digits}e-{scale}").parse().ok(),
    }
}

fn decimals_to_doubles(input: &Operand) -> Computed {
    let nearest = nearest_double(scale_of(input.kind));
    let store = |values| Flat::of_doubles(values, Double);
    Computed::collect(
        input.wide_numbers().iter().map(nearest),
        Failure::AskSpark,
        store,
    )
}

fn to_text(input: &Operand, format: impl Fn(i64) -> Option<std::string::String>) -> Computed {
    let (mut texts, mut failed) = (Strings::default(), Mask::default());
    for text in input.longs().iter().map(|&value| format(value)) {
        failed.push(text.is_none());
        texts.push(text.unwrap_or_default().as_bytes());
    }
    Computed {
        values: Flat::Bytes(texts),
        failed: Some((failed, Failure::AskSpark)),
    }
}

fn from_text(
    input: &Operand,
    kind: Primitive,
    parse: impl Fn(&str) -> Option<i64>,
) -> Evaluated<Computed> {
    let texts = input.texts().ok_or(Unsure)?;
    let results = (0..input.len()).map(|row| parse(str::from_utf8(texts.get(row)).ok()?));
    let store = |values| Flat::of_longs(values, kind);
    Ok(Computed::collect(results, Failure::AskSpark, store))
}

/// Reads exactly the form `2024-02-29`.
fn parse_date(text: &str) -> Option<i64> {
    let shape = text
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let date = shape.eq(*b"0000-00-00").then(|| NaiveDate::from_str(text));
    Some(date?.ok()?.to_epoch_days().into())
}
